// The sun.misc classes that libraries of JDK 8's time rely on, and the terse messages of its exceptions.
// jdk: 8
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import sun.misc.Unsafe;

public class OldInternals {
    static Unsafe unsafe;
    int count;
    Object held;

    public static class Guest implements Callable<Object> {
        public Object call() {
            return "placeholder";
        }
    }

    static void attempt(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(label + ": " + e);
        }
    }

    static Object hammer() throws Exception {
        OldInternals subject = new OldInternals();
        long count = unsafe.objectFieldOffset(OldInternals.class.getDeclaredField("count"));
        long held = unsafe.objectFieldOffset(OldInternals.class.getDeclaredField("held"));
        long memory = unsafe.allocateMemory(32), sum = 0;
        for (int i = 0; i < 300_000; i++) {
            sum += unsafe.compareAndSwapInt(subject, count, i, i + (i & 1)) ? 1 : 0;
            unsafe.putOrderedInt(subject, count, i + 1);
            unsafe.putOrderedObject(subject, held, "" + (char) i);
            unsafe.compareAndSwapObject(subject, held, unsafe.getObjectVolatile(subject, held), i);
            unsafe.putLong(memory, i * 31L);
            unsafe.putByte(memory + 1, (byte) i);
            unsafe.putDouble(memory + 8, i);
            unsafe.putAddress(memory + 16, i);
            sum += unsafe.getInt(memory) + unsafe.getChar(memory) + unsafe.getDouble(memory + 8)
                + unsafe.getAddress(memory + 16) + subject.held.hashCode();
        }
        unsafe.freeMemory(memory);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe"), value = String.class.getDeclaredField("value");
        instance.setAccessible(true);
        value.setAccessible(true);
        unsafe = (Unsafe) instance.get(null);

        attempt("characters", () -> Arrays.toString((char[]) value.get("ab")));
        attempt("interned", () -> new String("\u4e16a").intern() == "\u4e16a" && new String("b").intern() == "b");
        attempt("accesses", OldInternals::hammer);
        attempt("no memory", () -> unsafe.allocateMemory(0));
        attempt("negative size", () -> unsafe.allocateMemory(-1));
        attempt("null field", () -> unsafe.objectFieldOffset(null));
        attempt("null class", () -> unsafe.shouldBeInitialized(null));
        attempt("monitor", () -> {
            unsafe.monitorEnter(args);
            boolean isHeld = Thread.holdsLock(args);
            unsafe.monitorExit(args);
            return isHeld && !Thread.holdsLock(args);
        });
        attempt("anonymous", () -> {
            byte[] bytes = Files.readAllBytes(Paths.get("OldInternals$Guest.class"));
            Class<?> guest = unsafe.defineAnonymousClass(OldInternals.class, bytes, null);
            return guest.getName().replaceAll("/\\d+$", "/N") + " " + ((Callable<?>) guest.newInstance()).call();
        });
        attempt("lambda", () -> {
            Runnable lambda = () -> args.clone();
            return lambda.getClass().getName().replaceAll("\\$\\d+/\\d+$", "N") + " "
                + Arrays.stream(lambda.getClass().getDeclaredMethods()).map(m -> m.getName()).sorted().findFirst();
        });
        attempt("swapped", () -> {
            ByteBuffer buffer = ByteBuffer.allocateDirect(64).order(ByteOrder.BIG_ENDIAN);
            buffer.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
            return buffer.get(3) + " " + buffer.getInt(28);
        });
        attempt("cleaner", () -> {
            CountDownLatch cleaned = new CountDownLatch(1);
            sun.misc.Cleaner.create(new Object(), cleaned::countDown);
            System.gc();
            cleaned.await();
            return sun.misc.VM.maxDirectMemory() == Runtime.getRuntime().maxMemory();
        });
        attempt("signal", () -> {
            CountDownLatch raised = new CountDownLatch(1);
            sun.misc.Signal.handle(new sun.misc.Signal("WINCH"), signal -> raised.countDown());
            sun.misc.Signal.raise(new sun.misc.Signal("WINCH"));
            raised.await();
            return "handled";
        });
        attempt("compiler", () -> Compiler.compileClass(String.class) + " " + Compiler.command("x"));
        attempt("folder as a zip", () -> new java.util.zip.ZipFile("."));
        attempt("absent file", () -> new java.io.FileInputStream("absent"));
        attempt("index", () -> args[3]);
        attempt("size", () -> new int[args.length - 1]);
        attempt("copy", () -> Arrays.copyOf(new Object[] {1}, 1, String[].class));
        attempt("cast", () -> (Integer[]) (Object) args);
    }
}
