import java.lang.module.ModuleReader;
import java.lang.module.ResolvedModule;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** Links every class of a jar, or without an argument of the JDK's image, and prints those that fail. */
public class Corpus {
    static int linked;

    static void linkAll(Stream<String> entries, ClassLoader loader) {
        entries.filter(entry -> entry.endsWith(".class") && !entry.contains("-")).sorted().forEach(entry -> {
            String name = entry.substring(0, entry.length() - ".class".length()).replace('/', '.');
            try {
                Class.forName(name, false, loader).getConstructors();
                linked++;
            } catch (ClassNotFoundException | LinkageError e) {
                System.out.println(name + ": " + e.getClass().getName());
            }
        });
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            URL[] path = {Path.of(args[0]).toUri().toURL()};
            try (JarFile jar = new JarFile(args[0])) {
                linkAll(jar.stream().map(JarEntry::getName), new URLClassLoader(path, ClassLoader.getPlatformClassLoader()));
            }
        } else {
            for (ResolvedModule module : ModuleLayer.boot().configuration().modules()) {
                try (ModuleReader reader = module.reference().open()) {
                    linkAll(reader.list(), ModuleLayer.boot().findLoader(module.name()));
                }
            }
        }
        System.out.println((args.length > 0 ? args[0] : "the image") + ": " + linked + " linked");
    }
}
