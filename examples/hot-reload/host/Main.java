package host;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs several versions of a plugin in one process. Each argument is the folder of one version's classes. */
public final class Main {
    private static final int COLLECTIONS_TO_WAIT = 10;

    private static final List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
    private static Plugin current;

    private Main() {}

    public static void main(String[] folders) throws ReflectiveOperationException {
        System.out.println("1. Each loader is a namespace");
        compareCopies(Path.of(folders[0]));

        System.out.println("2. A new loader replaces the running version");
        for (String folder : folders) {
            reload(Path.of(folder));
        }

        System.out.println("3. Versions that nothing uses are unloaded");
        for (int i = 0; i < COLLECTIONS_TO_WAIT && liveLoaders() > 1; i++) {
            System.gc();
        }
        System.out.println("  loaders alive: " + liveLoaders() + " of " + loaders.size());
        System.out.println("  classes unloaded: " + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
        System.out.println("  " + current.greet("survivor"));
        if (liveLoaders() != 1) {
            throw new IllegalStateException("an old version is still loaded");
        }
    }

    /** The same bytes in two loaders make two classes, each with its own static fields. */
    private static void compareCopies(Path folder) throws ReflectiveOperationException {
        Plugin first = load(folder);
        Plugin second = load(folder);
        System.out.println("  first copy:  " + first.greet("Ada"));
        System.out.println("  first copy:  " + first.greet("Alan"));
        System.out.println("  second copy: " + second.greet("Grace"));
        try {
            first.getClass().cast(second);
        } catch (ClassCastException e) {
            System.out.println("  one name, two classes: " + e.getMessage());
        }
    }

    private static void reload(Path folder) throws ReflectiveOperationException {
        current = load(folder);
        System.out.println("  " + current.greet("world"));
    }

    private static Plugin load(Path folder) throws ReflectiveOperationException {
        PluginLoader loader = new PluginLoader(folder);
        loaders.add(new WeakReference<>(loader));
        return loader.newPlugin();
    }

    private static long liveLoaders() {
        return loaders.stream().filter(loader -> !loader.refersTo(null)).count();
    }
}
