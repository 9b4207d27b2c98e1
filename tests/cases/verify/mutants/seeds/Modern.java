import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** The attributes and constants that later versions brought: nests, records, sealed types and dynamic call sites. */
public sealed interface Modern<T extends Comparable<T>> permits Modern.Point, Modern.Mode {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note {
        String[] value() default {"none"};
    }

    record Point(@Note("x") int x, List<String> labels) implements Modern<String> {
        public Point {
            if (x < 0) throw new IllegalArgumentException("x " + x);
        }
    }

    enum Mode implements Modern<Integer> { ON, OFF }

    @Deprecated
    default Supplier<Object> describe(T value, double weight) throws Exception {
        try (AutoCloseable closer = () -> {}) {
            Function<Object, String> name = String::valueOf;
            return this instanceof Point point ? () -> name.apply(point) + weight : new Supplier<>() {
                public Object get() { return new StringBuilder(weight > 0 ? secret() : value.toString()); }
            };
        }
    }

    private static String secret() { return "secret"; }
}
