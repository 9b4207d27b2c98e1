// Virtual threads keep their frames, locks and scoped state across yields, collections and deoptimisation.
// jdk: 21+
// flags: -Xmx600m -Djdk.virtualThreadScheduler.parallelism=2
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

public class Continuations {
    static class Shape {
        int sides() { return 3; }
    }

    static class Square extends Shape {
        int sides() { return 4; }
    }

    static volatile Shape shape = new Shape();
    static volatile Object garbage;

    static long count(int rounds, Runnable pause) {
        long[] sum = {0};
        double half = 0;
        for (int i = 0; i < rounds; i++) {
            if (i == rounds - 2) pause.run();
            sum[0] += shape.sides();
            half += 0.5;
        }
        return sum[0] + (long) half;
    }

    static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void manyParked() {
        int n = 100_000;
        CountDownLatch parked = new CountDownLatch(n), go = new CountDownLatch(1);
        LongAdder total = new LongAdder();
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < n; i++) {
                int[] mine = {i};
                pool.execute(() -> {
                    parked.countDown();
                    await(go);
                    total.add(mine[0]);
                });
            }
            await(parked);
            for (int i = 0; i < 2000; i++) garbage = new byte[50_000];
            System.gc();
            go.countDown();
        }
        System.out.println("parked " + total);
    }

    static void overrideWhileParked() throws Exception {
        CountDownLatch parked = new CountDownLatch(1), go = new CountDownLatch(1);
        Runnable pause = () -> {
            if (Thread.currentThread().isVirtual()) {
                parked.countDown();
                await(go);
            }
        };
        for (int i = 0; i < 20_000; i++) count(100, pause);
        Thread thread = Thread.startVirtualThread(() -> System.out.println("sides " + count(100, pause)));
        await(parked);
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        shape = (Shape) Class.forName("Continuations$Square").getDeclaredConstructor().newInstance();
        System.gc();
        go.countDown();
        thread.join();
    }

    static class ParksInInitialiser {
        static {
            LockSupport.parkNanos(1_000_000);
        }

        static void run() {
            System.out.println("initialised while pinned");
        }
    }

    static void traces() throws Exception {
        Thread thread = Thread.startVirtualThread(() -> {
            Thread.yield();
            ParksInInitialiser.run();
            for (StackTraceElement frame : new Throwable().getStackTrace()) System.out.println(frame.getClassName());
            System.out.println(StackWalker.getInstance().walk(frames -> frames.count()) + " frames");
        });
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        overrideWhileParked();
        traces();
        manyParked();
    }
}
