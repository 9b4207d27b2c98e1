import java.util.*;

/** The methods of records: their values, and the order in which they consult the components. */
public class Records {
    record Empty() {}
    record All(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text, List<?> list) {}
    record Three(Object first, Object second, Object third) {}
    record Größe<T>(T é€) {}

    record Noisy(String name) {
        static void note(String what) {
            System.out.println(what + Arrays.stream(new Throwable().getStackTrace()).map(e -> e.getMethodName()).toList());
        }
        @Override public boolean equals(Object other) { note("equals " + name); return !"unequal".equals(name); }
        @Override public int hashCode() { note("hashCode " + name); return 5; }
        @Override public String toString() { note("toString " + name); return name; }
    }

    static Three three(String second) { return new Three(new Noisy("a"), new Noisy(second), new Noisy("c")); }

    public static void main(String[] args) {
        record Local(int x) {}
        List<Record> values = List.of(new Empty(), new Empty(), new Local(1), new Local(2), new Größe<>("€"),
            new All(true, (byte) -1, '€', (short) -2, -3, 1L << 40, Float.NaN, 0.0, "%s", List.of(1)),
            new All(true, (byte) -1, '€', (short) -2, -3, 1L << 40, Float.NaN, 0.0, "%s", List.of(1)),
            new All(true, (byte) -1, '€', (short) -2, -3, 1L << 40, Float.NaN, -0.0, "%s", List.of(1)),
            new All(true, (byte) -1, '€', (short) -2, -3, 1L << 41, Float.NaN, 0.0, "%s", List.of(1)),
            new All(false, (byte) 0, 'c', (short) 0, 0, 0, 0, 0, null, null));
        for (Record value : values) {
            System.out.println(value + " " + value.toString().hashCode() + " " + value.hashCode() + " " + value.equals(null)
                + " " + values.stream().map(value::equals).toList());
        }
        System.out.println(three("b").equals(three("b")));
        System.out.println(three("unequal").equals(three("b")));
        System.out.println(three("b").hashCode());
        System.out.println(three(null));
    }
}
