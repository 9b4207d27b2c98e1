package plugin;

import host.Plugin;

/** The second version, whose helper class is loaded only when it is first used. */
public final class Greeter implements Plugin {
    private record Shout(String text) {
        String loudly() {
            return text.toUpperCase(java.util.Locale.ROOT) + "!";
        }
    }

    @Override
    public String greet(String name) {
        return new Shout("hello again, " + name).loudly();
    }
}
