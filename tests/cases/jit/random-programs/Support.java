import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntToLongFunction;

/** What the generated programs share, and their driver. */
public class Support {
    interface Shape {
        int area(int scale, long bias);

        default long twice(long value) { return value * 2 + area(1, value); }
    }

    static class Box implements Shape {
        int i; long l; float f; double d; byte b; char c; short s; boolean z;
        volatile long shared;
        Box next;

        Box(int seed) { i = seed; l = seed * 31L; d = seed / 4.0; }

        public int area(int scale, long bias) { return i * scale + (int) bias; }

        synchronized int guarded(int divisor) { return i / divisor; }
    }

    static class Crate extends Box {
        Crate(int seed) { super(seed + 1); }

        public int area(int scale, long bias) { return super.area(scale, bias) ^ b++; }
    }

    static final class Barrel extends Crate {
        Barrel(int seed) { super(-seed); }

        public long twice(long value) { return l -= value; }
    }

    /** Rare shapes turn up late, after code has been optimised without them. */
    static Box pick(int choice, int round) {
        int kinds = round < 2500 ? 1 : round < 4500 ? 2 : 4;
        switch (Math.floorMod(choice, kinds)) {
            case 0: return new Box(choice);
            case 1: return new Crate(choice);
            case 2: return new Barrel(choice);
            default: return choice % 5 == 0 ? null : new Box(7);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String name : Files.readAllLines(Path.of("generated/index.txt"))) {
            IntToLongFunction program = (IntToLongFunction) Class.forName(name).getConstructor().newInstance();
            long sum = 0;
            for (int round = 0; round < 6000; round++) {
                try {
                    sum = sum * 31 + program.applyAsLong(round);
                } catch (RuntimeException e) {
                    sum = sum * 17 + e.getClass().getName().length();
                }
            }
            System.out.println(name + " " + sum);
        }
    }
}
