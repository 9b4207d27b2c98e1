import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.spi.FileSystemProvider;
import java.util.*;
import java.util.jar.Attributes;
import java.util.stream.Collectors;

/** Prints what can be seen of the objects that a VM might carry over from an earlier run. */
public class Graph {
    static String describe(Module module, Set<Module> all) {
        ModuleDescriptor descriptor = module.getDescriptor();
        List<String> facts = new ArrayList<>();
        // These compare enum constants by identity.
        for (ModuleDescriptor.Requires requires : descriptor.requires()) {
            facts.add(requires.name() + requires.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE));
        }
        for (Module other : all) {
            facts.add(other + " " + module.canRead(other));
            for (String name : module.getPackages()) {
                if (module.isExported(name, other)) facts.add(name + " " + other + " " + module.isOpen(name, other));
            }
        }
        Collections.sort(facts);
        ClassLoader loader = module.getClassLoader();
        return module + " " + (loader == null ? null : loader.getName()) + " " + facts.hashCode();
    }

    static void attempt(String name, java.util.concurrent.Callable<?> action) {
        try {
            System.out.println(name + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(name + ": " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        System.gc();
        ModuleLayer boot = ModuleLayer.boot();
        System.out.println(boot.modules().stream().map(m -> describe(m, boot.modules())).sorted().collect(Collectors.toList()));
        Module base = Object.class.getModule();
        attempt("one of each", () -> List.of(
                boot.findModule("java.base").get() == base && int[].class.getModule() == base,
                base.getName() == "java.base",
                boot.parents().get(0) == ModuleLayer.empty(),
                boot.configuration().parents().get(0) == Configuration.empty(),
                base.getDescriptor().opens() == Set.<ModuleDescriptor.Opens>of(),
                base.getDescriptor().equals(ModuleFinder.ofSystem().find("java.base").get().descriptor()),
                Integer.valueOf(127) == Integer.valueOf(127),
                Integer.valueOf(500) == Integer.valueOf(500),
                Locale.US.getLanguage() == "en" && new Locale("en", "US").equals(Locale.US),
                new Attributes.Name("main-class").equals(Attributes.Name.MAIN_CLASS)));
        ClassLoader app = ClassLoader.getSystemClassLoader();
        attempt("loaders", () -> app.getParent() == ClassLoader.getPlatformClassLoader() && app.isRegisteredAsParallelCapable());
        attempt("class path", () -> app.getResource("extra.txt") != null);
        attempt("platform class", () -> Class.forName("java.sql.Date").getModule());
        attempt("tool", () -> javax.tools.ToolProvider.getSystemJavaCompiler().getClass().getModule());
        attempt("services", () -> FileSystemProvider.installedProviders().stream().map(p -> p.getScheme()).sorted().collect(Collectors.toList()));
        attempt("opened", () -> String.class.getDeclaredField("value").trySetAccessible());
        attempt("exported", () -> jdk.internal.misc.VM.isBooted());
        attempt("properties", () -> System.getProperties().keySet().stream().filter(k -> k.toString().startsWith("jdk.module.add")).count());
    }
}
