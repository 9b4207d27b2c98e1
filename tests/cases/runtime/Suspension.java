// Thread.suspend, resume and stop, on the JDKs that still have them.
// jdk: 8-17
public class Suspension {
    static volatile long steps;

    static boolean advances() throws InterruptedException {
        long before = steps;
        System.gc();
        Thread.sleep(50);
        return steps != before;
    }

    static void awaitProgress() {
        for (long before = steps; steps == before; ) {
            Thread.yield();
        }
    }

    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) throws Exception {
        Thread worker = new Thread(() -> {
            try {
                Thread.currentThread().suspend();
                while (true) {
                    steps++;
                }
            } catch (ThreadDeath death) {
                System.out.println("stopped by " + death);
            }
        });
        worker.start();
        System.out.println("runs past suspending itself: " + advances());
        while (steps == 0) {
            worker.resume();
            Thread.yield();
        }
        for (int round = 0; round < 3; round++) {
            worker.suspend();
            System.out.println("runs while suspended: " + advances() + ", " + worker.getState());
            worker.resume();
            awaitProgress();
        }
        worker.suspend();
        worker.stop();
        worker.join();
        worker.suspend();
        System.out.println(worker.getState());
    }
}
