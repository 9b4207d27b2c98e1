import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.LongUnaryOperator;

/** What the generated programs share. Each has a copy of its own, with fresh profiles and no subclasses loaded. */
public class Support {
    interface Shape {
        int area(int scale, long bias);

        default long twice(long value) { return value * 2 + area(1, value); }
    }

    enum Colour { RED, GREEN, BLUE }

    static final Colour[] COLOURS = Colour.values();
    static final String[] WORDS = {"", "Aa", "BB", "a longer word, of more than thirty-two letters", "\u20acuro", "caf\u00e9", "BB\u0100", "Aa"};

    static class Box implements Shape, Cloneable {
        static final VarHandle I, L;

        static {
            try {
                I = MethodHandles.lookup().findVarHandle(Box.class, "i", int.class);
                L = MethodHandles.lookup().findVarHandle(Box.class, "l", long.class);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        int i; long l; float f; double d; byte b; char c; short s; boolean z;
        volatile long shared;
        Box next;

        Box(int seed) { i = seed; l = seed * 31L; d = seed / 4.0; }

        public int area(int scale, long bias) { return i * scale + (int) bias; }

        synchronized int guarded(int divisor) { return i / divisor; }

        Box copy() {
            try {
                return (Box) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        long digest() { return i + 3 * l + Float.floatToIntBits(f) + Double.doubleToLongBits(d) + b + 5 * c + 7 * s + (z ? 11 : 0) + shared; }
    }

    static class Crate extends Box {
        Crate(int seed) { super(seed + 1); }

        /** The verifier loads no subclass for a caller of this. */
        static Box of(int seed) { return new Crate(seed); }

        public int area(int scale, long bias) { return super.area(scale, bias) ^ b++; }
    }

    static final class Barrel extends Crate {
        Barrel(int seed) { super(-seed); }

        static Box of(int seed) { return new Barrel(seed); }

        public long twice(long value) { return l -= value; }
    }

    static final class Escape extends RuntimeException {
        final long value;

        Escape(long value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    /** Rare shapes turn up late, after code has been optimised without them. */
    static Box pick(int choice, int round) {
        int kinds = round < 3500 ? 1 : round < 4800 ? 2 : 4;
        switch (Math.floorMod(choice, kinds)) {
            case 0: return new Box(choice);
            case 1: return Crate.of(choice);
            case 2: return Barrel.of(choice);
            default: return choice % 17 == 0 ? null : new Box(7);
        }
    }

    static long repeat(LongUnaryOperator step, long value, int times) {
        return times == 0 ? value : repeat(step, step.applyAsLong(value), times - 1) + times;
    }

    static long digest(Box box) { return box == null ? 1 : box.digest(); }

    static long digest(RuntimeException e) { return e instanceof Escape ? ((Escape) e).value : e.getClass().getName().hashCode(); }
}
