import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.*;

/** Prints each class that linking asks a loader for, then lets the loader go. */
public class Watcher extends ClassLoader {
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        System.out.println("asked for ".concat(name));
        return super.loadClass(name, resolve);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] bytes = Files.readAllBytes(Path.of("watched", name + ".class"));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name);
        }
    }

    static WeakReference<?> run(String name) throws Exception {
        Watcher loader = new Watcher();
        ((Runnable) loader.loadClass(name).getConstructor().newInstance()).run();
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        run("Watched$Pair");
        WeakReference<?> loader = run("Watched$Sites");
        System.gc();
        System.out.println(loader.get() == null);
    }
}
