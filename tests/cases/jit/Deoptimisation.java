// jdk: 17+
import java.lang.invoke.*;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

/** Warms each method on ordinary input, then surprises it, so that baseline code must carry on from optimised frames. */
public class Deoptimisation {
    static final int ROUNDS = 400_000;

    static boolean late(int i) { return i > ROUNDS - 50; }

    static final class Pair { long a; double b; Pair next; byte c; char d; boolean e; float f; }

    static Object escaped;

    static long removedObjects(int i) {
        Pair inner = new Pair(), outer = new Pair();
        int[] small = {i, -i, 3};
        Integer box = i & 255;
        Long wide = (long) -i;
        outer.next = inner;
        for (int k = 0; k < 3; k++) { inner.a += i * 31L; outer.b += k / 3.0; inner.c += 100; inner.d -= 7; inner.e ^= true; inner.f += i; }
        if (late(i)) {
            escaped = outer;
            return (box == Integer.valueOf(i & 255) ? 1 : 0) + Arrays.hashCode(small) + wide + ((Pair) escaped).next.a + inner.c + inner.d
                + (inner.e ? 5 : 6) + (long) (outer.b + inner.f) + (outer.next == inner ? 9 : 0);
        }
        return outer.next.a + small[1] + box + wide;
    }

    static final Object LOCK = new Object();

    static synchronized int lockedInner(int i, int[] array) { return late(i) ? array[i % 7] : i; }

    static long locks(int i) {
        int[] array = {1, 2, 3};
        try {
            synchronized (LOCK) { synchronized (array) { return lockedInner(i, array); } }
        } catch (ArrayIndexOutOfBoundsException e) {
            return e.getMessage().hashCode() + (Thread.holdsLock(LOCK) || Thread.holdsLock(Deoptimisation.class) ? 1 : 0);
        }
    }

    static final RuntimeException OFTEN = new IllegalStateException();

    static int thrower(int i) { if (i % 5 == 0) throw OFTEN; if (late(i) && i % 3 == 0) throw new UnsupportedOperationException(); return i; }

    static synchronized int throwsLocked(int i) { return thrower(i) + 1; }

    static long handlers(int i) {
        long total = i; double real = i / 3.0;
        try {
            try { total += throwsLocked(i); } catch (IllegalStateException e) { total = -total; } finally { real++; }
        } catch (UnsupportedOperationException e) { total += e.getStackTrace()[1].getMethodName().hashCode(); }
        return total + (long) real + (Thread.holdsLock(Deoptimisation.class) ? 1 : 0);
    }

    static long many(int a, long b, double c, Object d, float e, int f, String g, double h, float j, long k) {
        return late(a) ? a + b + (long) c + d.hashCode() + (long) e + f + g.length() + (long) (h * j) + k : k;
    }

    static long deepStack(int i) { return 1 + (2L + (3 + (i + (5 * i + (6L * i + (7 - i + (i / 3 + many(i, -i, i, "d", i, 6, "seven", .5, 9, ~i)))))))); }

    static long nulls(int i) {
        Pair pair = late(i) && i % 2 == 0 ? null : (Pair) escaped;
        try { pair.a++; return pair.a / (ROUNDS - 3 - i); } catch (NullPointerException | ArithmeticException e) { return e.getMessage().hashCode(); }
    }

    static long ranges(int i) {
        int[] array = new int[40];
        int k = 0, end = late(i) ? 41 : 40, start = i == ROUNDS - 9 ? -1 : 0;
        try { for (k = start; k < end; k++) array[k] = k + i; } catch (ArrayIndexOutOfBoundsException e) { return k + array[39]; }
        for (k = 39; k >= 1; k -= 2) array[0] += array[k - 1];
        return array[0];
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle CALL = SITE.dynamicInvoker();

    static long handles(int i) {
        try {
            if (i % 100_000 == 99_999) SITE.setTarget(MethodHandles.constant(int.class, i));
            return (int) CALL.invokeExact();
        } catch (Throwable e) { throw new AssertionError(e); }
    }

    static final List<Supplier<Object>> MAKERS = List.of(() -> "text", () -> 7, () -> new int[] {1}, () -> null, () -> List.of(1));

    static long types(int i) {
        Object value = MAKERS.get(late(i) ? i % 5 : 0).get();
        Object[] holder = late(i) ? new CharSequence[1] : new Object[1];
        try { holder[0] = value; } catch (ArrayStoreException e) { return e.getMessage().length(); }
        return (value instanceof Comparable ? 1 : 0) + (value instanceof CharSequence text ? text.length() : 2) + Arrays.copyOf(holder, 3).length;
    }

    static final AtomicReference<String> REFERENCE = new AtomicReference<>("");
    static final AtomicLong COUNT = new AtomicLong();

    static long intrinsics(int i) {
        String text = (i % 16 == 0 ? "\u20ac" : "e") + i, copy = new String(text.toCharArray());
        REFERENCE.compareAndSet(REFERENCE.getAndSet(text), copy);
        long total = text.hashCode() + text.compareTo("e2") + text.indexOf('7') + (copy.equals(REFERENCE.get()) ? 1 : 0) + COUNT.addAndGet(i);
        total += Long.numberOfLeadingZeros(i) + Integer.rotateRight(i, i) + Long.reverseBytes(total) + (long) Math.rint(i / 2.0) + Math.abs(7 - i);
        if (i % 16 == 0) total += BigInteger.valueOf(total).pow(1 + i % 23).multiply(BigInteger.valueOf(i).shiftLeft(i % 99)).hashCode();
        return total + Arrays.mismatch(text.getBytes(), "e123456789".getBytes()) + new long[] {i, 2}.clone()[0];
    }

    static void run(String name, IntToLongFunction body) {
        long hash = 0;
        for (int i = 0; i < ROUNDS; i++) hash = hash * 31 + body.applyAsLong(i);
        System.out.println(name + " " + hash);
    }

    public static void main(String[] arguments) throws Exception {
        run("objects", Deoptimisation::removedObjects);
        run("locks", Deoptimisation::locks);
        run("handlers", Deoptimisation::handlers);
        run("stack", Deoptimisation::deepStack);
        run("nulls", Deoptimisation::nulls);
        run("ranges", Deoptimisation::ranges);
        run("handles", Deoptimisation::handles);
        run("types", Deoptimisation::types);
        run("intrinsics", Deoptimisation::intrinsics);
        for (String name : List.of("SHA-256", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            for (int i = 0; i < 20_000; i++) digest.update(Integer.toString(i).repeat(20).getBytes());
            System.out.println(name + " " + Arrays.hashCode(digest.digest()));
        }
    }
}
