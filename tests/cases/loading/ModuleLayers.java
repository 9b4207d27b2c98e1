// JVMS 5.3.6 and 5.4.4: modules that are defined at run time, and readability and exports that change afterwards.
// jdk: 17
import java.io.*;
import java.lang.module.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;

public class ModuleLayers {
    static class Loader extends ClassLoader {
        Loader(String name) { super(name, null); }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
                byte[] bytes = Files.readAllBytes(Path.of("out", name.replace('.', '/') + ".class"));
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException absent) {
                throw new ClassNotFoundException(name);
            }
        }
    }

    static ModuleLayer.Controller layer(ClassLoader loader, ModuleDescriptor.Builder... builders) {
        Map<String, ModuleReference> modules = Arrays.stream(builders).map(ModuleDescriptor.Builder::build).collect(Collectors.toMap(
            ModuleDescriptor::name, descriptor -> new ModuleReference(descriptor, URI.create("made:/" + descriptor.name())) {
                @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
            }));
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.ofNullable(modules.get(name)); }
            public Set<ModuleReference> findAll() { return new HashSet<>(modules.values()); }
        };
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), modules.keySet());
        return ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
    }

    static ModuleDescriptor.Builder module(String name) { return ModuleDescriptor.newModule(name).packages(Set.of(name)); }

    static ModuleDescriptor.Builder user() { return module("a").version("1.2").exports("a"); }

    static Object run(ClassLoader loader, String name) throws Exception { return Class.forName(name, true, loader).getConstructor().newInstance().toString(); }

    static void uses(String label, ClassLoader loader) {
        for (String use : "Call Extend Implement Arrays Handle Cast Trace".split(" ")) attempt(label + ", " + use, () -> run(loader, "a." + use));
    }

    public static void main(String[] args) throws Exception {
        List<String> command = new ArrayList<>(List.of("-d", "out"));
        String text = " { public String toString() { return \"\" + ";
        for (String source : List.of(
            "b class Target { public static int call() { return 1; } }", "b interface Face {}",
            "a class Call" + text + "b.Target.call(); } }", "a class Extend extends b.Target" + text + "2; } }",
            "a class Implement implements b.Face" + text + "3; } }", "a class Arrays" + text + "new b.Target[0][0].length; } }",
            "a class Handle" + text + "((java.util.function.IntSupplier) b.Target::call).getAsInt(); } }",
            "a class Cast" + text + "(Runnable) (Object) this; } }", "a class Trace" + text + "new Throwable().getStackTrace()[0]; } }")) {
            String[] words = source.split(" ");
            Path file = Files.writeString(Path.of(words[2] + ".java"), "package " + words[0] + "; public" + source.substring(1));
            command.add(file.toString());
        }
        ToolProvider.getSystemJavaCompiler().run(null, null, null, command.toArray(String[]::new));

        Map<String, ModuleDescriptor.Builder[]> graphs = new LinkedHashMap<>();
        graphs.put("not read", new ModuleDescriptor.Builder[] {user(), module("b").exports("b")});
        graphs.put("not exported", new ModuleDescriptor.Builder[] {user().requires("b"), module("b").version("3")});
        graphs.put("exported elsewhere", new ModuleDescriptor.Builder[] {user().requires("b"), module("b").exports("b", Set.of("c"))});
        graphs.put("qualified", new ModuleDescriptor.Builder[] {user().requires("b"), module("b").exports("b", Set.of("a"))});
        graphs.put("opened", new ModuleDescriptor.Builder[] {user().requires("b"), module("b").opens("b")});
        graphs.put("open", new ModuleDescriptor.Builder[] {user().requires("b"), ModuleDescriptor.newOpenModule("b").packages(Set.of("b"))});
        graphs.put("target unnamed", new ModuleDescriptor.Builder[] {user()});
        graphs.put("user unnamed", new ModuleDescriptor.Builder[] {module("b")});
        graphs.put("automatic", new ModuleDescriptor.Builder[] {ModuleDescriptor.newAutomaticModule("a").packages(Set.of("a"))});
        graphs.forEach((label, modules) -> {
            Loader loader = new Loader("made");
            layer(loader, modules);
            uses(label, loader);
        });

        Loader loader = new Loader(null);
        ModuleLayer.Controller controller = layer(loader, user(), module("b"));
        Module a = controller.layer().findModule("a").get(), b = controller.layer().findModule("b").get();
        attempt("before", () -> run(loader, "a.Call"));
        controller.addReads(a, b).addExports(b, "b", a);
        uses("after", loader);
        attempt("module again", () -> layer(loader, module("b")));
        attempt("package again", () -> layer(loader, ModuleDescriptor.newModule("c").packages(Set.of("b"))));
        attempt("prohibited", () -> layer(loader, module("java.mine")));
        Loader used = new Loader("used");
        used.loadClass("b.Target");
        attempt("package already in use", () -> layer(used, module("b")));
        attempt("into the boot loader", () -> layer(null, module("z")));
    }

    interface Step { Object run() throws Throwable; }

    static void attempt(String label, Step step) {
        String result;
        try {
            Object value = step.run();
            result = Arrays.deepToString(new Object[] {value});
        } catch (Throwable thrown) {
            result = "throws";
            for (Throwable t = thrown; t != null; t = t.getCause()) result += " " + t;
        }
        System.out.println(label + ": " + result.replaceAll("0x[0-9a-f]+|@[0-9a-f]{5,}|Lambda\\$\\d+", "#"));
    }
}
