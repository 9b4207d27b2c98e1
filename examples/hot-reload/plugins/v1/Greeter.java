package plugin;

import host.Plugin;

/** The first version, which counts its calls in a static field. */
public final class Greeter implements Plugin {
    private static int calls;

    @Override
    public String greet(String name) {
        return "Hello, " + name + " (call " + ++calls + ")";
    }
}
