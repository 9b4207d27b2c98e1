// Instructions that throw over and over, in hot code, keep their messages, lines and handlers.
// flags: -Xbatch -XX:-OmitStackTraceInFastThrow
public class HotFaults {
    static final Object[] THINGS = {"text", 7, null, new int[2]};
    static int field, cleanups;

    static int fail(int kind, int i) {
        Object thing = THINGS[i & 3];
        switch (kind) {
            case 0: return thing.toString().isEmpty() ? 1 : 2;
            case 1: return ((String) thing) == null ? 3 : 4;
            case 2: return new int[2][(i & 3) - 1].length;
            case 3: return (int) (100L / (i & 3)) + 100 % (i & 6);
            case 4: return new int[] {5, 6}[(i & 3) - 1];
            case 5: ((Object[]) new String[1])[0] = thing; return 7;
            case 6: return new byte[(i & 3) - 2].length;
            case 7: synchronized (thing) { return 8; }
            case 8: System.arraycopy(THINGS, i & 7, THINGS.clone(), 0, 1); return 9;
            default: throw i % 2 == 0 ? null : new IllegalStateException("own");
        }
    }

    static synchronized int through(int kind, int i) {
        try {
            return fail(kind, i);
        } finally {
            cleanups++;
        }
    }

    static long inspected(int kind) {
        long hash = 0;
        for (int i = 0; i < 8_000; i++) {
            try {
                hash += through(kind, i);
            } catch (RuntimeException e) {
                hash = 31 * hash + (e.getClass().getName() + e.getMessage()).hashCode();
                if (i > 7_995) System.out.println(e + " " + (kind == 8 ? "" : e.getStackTrace()[0]));
            }
        }
        return hash;
    }

    static long ignored(int[] array) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            try {
                field++;
                sum += array[i & 7] / (i % 5);
                field += 2;
                sum += (Integer) THINGS[i & 3];
            } catch (ArithmeticException | NullPointerException e) {
                sum ^= i;
            } catch (IndexOutOfBoundsException e) {
                sum *= 3;
            } catch (ClassCastException e) {
                sum -= field;
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int kind = 0; kind < 10; kind++) System.out.println(kind + ": " + inspected(kind) + " " + cleanups);
        for (int round = 0; round < 4; round++) System.out.println(ignored(round == 3 ? null : new int[] {9, 8, 7, 6, 5, 4}));
        System.out.println(Thread.holdsLock(HotFaults.class));
    }
}
