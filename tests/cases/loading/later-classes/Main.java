import java.io.File;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

public class Main {
    static URL url(String name) throws Exception {
        return new File(name).toURI().toURL();
    }

    static void load(ClassLoader loader, String... names) {
        for (String name : names) {
            try {
                Class<?> type = Class.forName(name, false, loader);
                String place = new File(type.getProtectionDomain().getCodeSource().getLocation().getPath()).getName();
                Object text = type.getModule().isNamed() ? type.getModule() : type.getConstructor().newInstance();
                System.out.println(name + ": " + text + " in " + place + ", version "
                    + type.getPackage().getImplementationVersion() + ", own " + (type.getClassLoader() == loader));
            } catch (Throwable e) {
                System.out.println(name + ": " + e + " in " + Arrays.stream(e.getStackTrace()).map(f -> f.getMethodName()).toList());
            }
        }
    }

    /** Some threads come through the VM, and some call the loader. */
    static void race(ClassLoader loader) throws Exception {
        CyclicBarrier start = new CyclicBarrier(4);
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Callable<List<Class<?>>>> tasks = new ArrayList<>();
        for (boolean directly : new boolean[] {true, false, true, false}) {
            tasks.add(() -> {
                List<Class<?>> found = new ArrayList<>();
                for (int i = 0; i < 40; i++) {
                    start.await(20, TimeUnit.SECONDS);
                    found.add(directly && i > 0 ? loader.loadClass("many.C" + i) : Class.forName("many.C" + i, false, loader));
                }
                return found;
            });
        }
        Set<List<Class<?>>> answers = new HashSet<>();
        for (Future<List<Class<?>>> answer : pool.invokeAll(tasks)) answers.add(answer.get());
        pool.shutdown();
        System.out.println(answers.size() + " answer");
    }

    static void delegation() throws Exception {
        URL[] one = {url("one.jar")};
        load(new URLClassLoader(one, new URLClassLoader(new URL[] {url("two.jar")}, null)), "p.A", "p.B", "p.Shadowed", "p.C");
        load(new URLClassLoader(one, null), "p.A", "java.sql.Time");
        URLClassLoader watching = new URLClassLoader(one, null) {
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                System.out.println("asked for " + name);
                return super.findClass(name);
            }
        };
        load(watching, "p.A", "p.B");
        load(new URLClassLoader(new URL[] {url("two.jar")}, watching), "p.Split", "p.Split2");
    }

    public static void main(String[] args) throws Exception {
        ClassLoader loader = !args[0].equals("url") ? ClassLoader.getSystemClassLoader()
            : new URLClassLoader(new URL[] {url("first"), url("one.jar"), url("two.jar"), url("three.jar")});
        load(loader, "p.A", "p.B", "java.sql.Date", "java.sql.Time", "java.sql.Absent");
        if (args[0].equals("verbose")) return;
        load(loader, "p.Shadowed", "p.Versioned", "p.Absent", "p.Orphan", "p.Orphan", "p.C");
        Files.copy(Path.of("late/p/Late.class"), Path.of("first/p/Late.class"));
        load(loader, "p.Late", "p.Split", "p.Split2", "p.Broken", "p.Added", "p.Added2", "sealed.A", "sealed.B", "sealed.C");
        load(loader, "com.sun.source.tree.Tree", "com.sun.source.tree.IfTree");
        System.out.println(loader.loadClass("p.A").getProtectionDomain() == loader.loadClass("p.B").getProtectionDomain());
        race(loader);
        if (loader instanceof URLClassLoader closeable) {
            closeable.close();
            load(loader, "p.Closed");
            delegation();
        }
    }
}
