import java.lang.reflect.Method;
import jdk.internal.misc.Unsafe;

/** Brings the VM down in the way that its argument names. */
public class Crash {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** Nothing is mapped here, and it is too high to be taken for a null dereference. */
    static final long NOWHERE = 0x200000;

    static int sum;
    int field;

    static native void storeAt(long address);

    static native void callAt(long address);

    static int read(long address) {
        return UNSAFE.getInt(address);
    }

    static void inner(String way) throws Exception {
        switch (way) {
            case "leaf" -> read(NOWHERE);
            case "attempt" -> System.arraycopy(forged(), 0, new Object[1], 0, 1);
            case "baseline" -> ((Crash) forged()).field++;
            case "optimised" -> {
                long valid = UNSAFE.allocateMemory(4);
                for (int i = 0; i < 100_000; i++) sum += read(valid);
                sum += read(NOWHERE);
            }
            case "entry" -> copySwapped(NOWHERE, 2);
            case "panic" -> copySwapped(UNSAFE.allocateMemory(8), 0);
            case "library" -> storeAt(NOWHERE);
            case "stray call" -> callAt(NOWHERE);
        }
    }

    /** Goes around the checks of the public method. */
    static void copySwapped(long address, long elementSize) throws Exception {
        Method copy = Unsafe.class.getDeclaredMethod("copySwapMemory0", Object.class, long.class, Object.class, long.class, long.class, long.class);
        copy.setAccessible(true);
        copy.invoke(UNSAFE, null, address, null, UNSAFE.allocateMemory(8), 8L, elementSize);
    }

    static Object forged() {
        Object[] holder = new Object[1];
        UNSAFE.putInt(holder, (long) Unsafe.ARRAY_OBJECT_BASE_OFFSET, (int) (NOWHERE / 8));
        return holder[0];
    }

    public static void main(String[] args) throws Exception {
        System.load(args[1]);
        inner(args[0]);
    }
}
