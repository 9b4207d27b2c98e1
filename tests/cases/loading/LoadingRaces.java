// JVMS 5.3 and 5.5 across threads: racing definitions, loaders that wait, and initialisers that fail under a waiter.
// jdk: 17
import java.io.*;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class LoadingRaces {
    public static class Base {}
    public static class Child extends Base {}
    public static class User implements Callable<Object> { public Object call() { return new Child().getClass(); } }

    static final CountDownLatch STARTED = new CountDownLatch(1);
    static volatile Thread waiter;

    static class Slow {
        static int value;
        static {
            STARTED.countDown();
            while (waiter == null) Thread.onSpinWait();
            pause(150);
            System.out.println("the waiter is " + waiter.getState());
            waiter.interrupt();
            pause(50);
            if (true) throw new IllegalStateException("late");
        }
    }

    static class Deep { static int value = recurse(0); static int recurse(int n) { return recurse(n + 1) + 1; } }
    static class Huge { static Object value = new long[Integer.MAX_VALUE]; }
    static class Wrapped { static { if (true) throw new ExceptionInInitializerError("own"); } }

    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static class Loader extends ClassLoader {
        final AtomicInteger asked = new AtomicInteger();

        Loader() { super("racing", null); }

        Class<?> define(String name) {
            try (InputStream in = LoadingRaces.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override protected Class<?> findClass(String name) {
            asked.incrementAndGet();
            return define(name);
        }
    }

    static class Parallel extends Loader { static { registerAsParallelCapable(); } }

    /** Gives up its lock while it loads, as loaders did to avoid deadlock before they could be parallel capable. */
    static class Waiting extends Loader {
        @Override protected synchronized Class<?> findClass(String name) {
            try {
                wait(60);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            return super.findClass(name);
        }
    }

    static Object race(Callable<Object> task) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        CyclicBarrier start = new CyclicBarrier(4);
        Callable<Object> racer = () -> { start.await(); return task.call(); };
        List<String> outcomes = new ArrayList<>();
        for (Future<Object> future : pool.invokeAll(Collections.nCopies(4, racer))) {
            try {
                outcomes.add("" + future.get());
            } catch (ExecutionException e) {
                outcomes.add(e.getCause().getClass().getSimpleName());
            }
        }
        pool.shutdown();
        Collections.sort(outcomes);
        return outcomes;
    }

    public static void main(String[] args) throws Exception {
        for (Loader loader : List.of(new Loader(), new Parallel(), new Waiting())) {
            attempt("forName", () -> race(() -> Class.forName("LoadingRaces$Child", true, loader)) + " asked " + loader.asked);
        }
        for (Loader loader : List.of(new Loader(), new Parallel(), new Waiting())) {
            Callable<?> user = (Callable<?>) loader.define("LoadingRaces$User").getConstructor().newInstance();
            attempt("resolve", () -> race(user::call) + " asked " + loader.asked);
        }
        for (Loader loader : List.of(new Loader(), new Parallel())) attempt("define", () -> race(() -> loader.define("LoadingRaces$Child")));
        attempt("boot", () -> race(() -> Class.forName("java.util.concurrent.Phaser$QNode", true, null)));

        Thread first = new Thread(() -> attempt("first", () -> Slow.value), "first");
        first.start();
        STARTED.await();
        waiter = Thread.currentThread();
        try {
            Slow.value++;
        } catch (NoClassDefFoundError e) {
            boolean interrupted = Thread.interrupted();
            first.join();
            attempt("waiter, interrupted " + interrupted, () -> { throw e; });
        }
        for (int round = 0; round < 2; round++) {
            attempt("overflow", () -> Deep.value);
            attempt("too big", () -> Huge.value);
            attempt("own wrapper", Wrapped::new);
        }

        Loader failed = new Loader();
        Reference<?> gone = new WeakReference<>(failed);
        failed.define("LoadingRaces$Base");
        try {
            failed.define("LoadingRaces$Base");
        } catch (LinkageError expected) {
            failed = null;
        }
        System.gc();
        attempt("a failed definition holds nothing", gone::get);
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
