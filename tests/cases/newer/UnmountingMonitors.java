// A virtual thread gives up its carrier while it holds, enters or waits on a monitor (JEP 491). With one carrier,
// each part would hang otherwise.
// jdk: 24+
// flags: -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
import java.util.*;
import java.util.concurrent.*;

public class UnmountingMonitors {
    static final Object LOCK = new Object();
    static int count, turn;

    static synchronized void addInMethod(int i) {
        int before = count;
        if (i % 50 == 0) Thread.yield();
        count = before + 1;
    }

    static void addInBlock(int i) {
        synchronized (UnmountingMonitors.class) {
            addInMethod(i);
        }
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        System.out.println(state);
    }

    public static void main(String[] args) throws Exception {
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int task = 0; task < 200; task++) {
                pool.execute(() -> {
                    for (int i = 0; i < 1000; i++) {
                        addInMethod(i);
                        addInBlock(i + 1);
                    }
                });
            }
            for (int i = 0; i < 20_000; i++) addInBlock(1);
            System.gc();
        }
        System.out.println("count " + count);

        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int task = 199; task >= 0; task--) {
                int mine = task;
                pool.submit(() -> {
                    synchronized (LOCK) {
                        synchronized (LOCK) {
                            while (turn != mine) LOCK.wait(mine % 2 * 5);
                        }
                        turn++;
                        LOCK.notifyAll();
                    }
                    return null;
                });
            }
        }
        System.out.println("turn " + turn);

        Thread waiter = Thread.startVirtualThread(() -> {
            synchronized (LOCK) {
                try {
                    LOCK.wait();
                } catch (InterruptedException e) {
                    System.out.println("interrupted " + Thread.interrupted() + ", holds " + Thread.holdsLock(LOCK));
                }
            }
        });
        awaitState(waiter, Thread.State.WAITING);
        synchronized (LOCK) {
            waiter.interrupt();
            awaitState(waiter, Thread.State.BLOCKED);
            System.out.println(waiter.getStackTrace()[0].getMethodName());
        }
        waiter.join();
    }
}
