import java.nio.file.*;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;

public class Stuck {
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static final Phaser both = new Phaser(2);

    static void parks() {
        synchronized (monitor) {
            both.arriveAndAwaitAdvance();
            lock.lock();
        }
    }

    static void blocks() {
        lock.lock();
        both.arriveAndAwaitAdvance();
        synchronized (monitor) { lock.unlock(); }
    }

    static synchronized void waits() {
        try {
            Stuck.class.wait(1_000_000);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, "stuck-" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        Thread a = start("a", Stuck::parks), b = start("b", Stuck::blocks), c = start("c", Stuck::waits);
        while (!lock.hasQueuedThreads() || a.getState() != Thread.State.WAITING || b.getState() != Thread.State.BLOCKED
                || c.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(2);
        }
        new ProcessBuilder("sh", "-c", "kill -QUIT $PPID").start().waitFor();
        while (!new String(Files.readAllBytes(Paths.get(args[0]))).contains("Metaspace")) Thread.sleep(10);
    }
}
