// Scoped values follow their virtual thread from carrier to carrier, and pattern switches link.
// jdk: 25+
import java.util.*;
import java.util.concurrent.*;

public class ScopedValuesAndPatterns {
    sealed interface Term {}
    record Number(int value) implements Term {}
    record Sum(Term left, Term right) implements Term {}
    enum Unit implements Term { ZERO, ONE }

    static final ScopedValue<Integer> SCALE = ScopedValue.newInstance();

    static int value(Term term) {
        Thread.yield();
        return switch (term) {
            case Number(int value) when value < 0 -> ScopedValue.where(SCALE, 1).call(() -> value(new Number(-value)));
            case Number(int value) -> value * SCALE.get();
            case Sum(Term left, Term right) -> value(left) + value(right);
            case Unit.ZERO -> 0;
            case Unit.ONE -> SCALE.get();
        };
    }

    public static void main(String[] args) throws Exception {
        Term term = new Sum(new Sum(new Number(-5), Unit.ONE), new Sum(Unit.ZERO, new Number(2)));
        List<Future<Integer>> results = new ArrayList<>();
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 20; i++) {
                int scale = i;
                results.add(pool.submit(() -> ScopedValue.where(SCALE, scale).call(() -> value(term))));
            }
        }
        System.out.println(results.stream().map(Future::resultNow).toList() + " " + SCALE.isBound());
    }
}
