// A parked virtual thread that nothing refers to is collected, with all that its frames hold. One that only another's
// frames refer to is not.
// jdk: 21+
// flags: -Xmx64m -Djdk.trackAllThreads=false
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class AbandonedVirtualThreads {
    static volatile boolean released;

    static Thread parked(Runnable afterwards) throws InterruptedException {
        Thread thread = Thread.ofVirtual().start(() -> {
            byte[] held = new byte[100_000];
            while (!released) LockSupport.park();
            afterwards.run();
            Reference.reachabilityFence(held);
        });
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch done = new CountDownLatch(1);
        Thread chain = parked(done::countDown);
        for (int i = 0; i < 100; i++) {
            Thread next = chain;
            chain = parked(() -> LockSupport.unpark(next));
        }

        WeakReference<Thread> abandoned = new WeakReference<>(parked(() -> {}));
        // Three times the heap.
        for (int i = 0; i < 2_000; i++) parked(() -> {});
        System.gc();
        System.out.println("collected: " + abandoned.refersTo(null));

        released = true;
        LockSupport.unpark(chain);
        done.await();
        System.out.println("the chain went on");
    }
}
