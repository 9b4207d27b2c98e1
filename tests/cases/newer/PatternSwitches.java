// Every kind of label that javac gives a pattern switch, with guards that restart the search.
// jdk: 21+
import java.util.List;
import java.util.function.Function;

public class PatternSwitches {
    sealed interface Shape permits Circle, Square, Colour {}
    record Circle(int radius) implements Shape {}
    private record Square(int side) implements Shape {}
    enum Colour implements Shape { RED, GREEN { @Override public String toString() { return "green"; } }, BLUE }

    static String type(Object value) {
        return switch (value) {
            case null -> "null";
            case Circle(int radius) when radius > 9 -> "large circle";
            case Circle circle -> "circle";
            case Square square -> "square";
            case int[] numbers -> "numbers";
            case CharSequence[] texts -> "texts";
            case CharSequence text when text.isEmpty() -> "empty";
            case Comparable<?> comparable -> "comparable";
            default -> "other";
        };
    }

    static String text(String value) {
        return switch (value) {
            case "a", "\u0000\u20ac" -> "listed";
            case String longer when longer.length() > 2 -> "long";
            case "b" -> "b";
            default -> "other";
        };
    }

    static String number(Integer value) {
        return switch (value) {
            case -1, 1_000_000 -> "listed";
            case Integer even when even % 2 == 0 -> "even";
            case Integer odd -> "odd";
        };
    }

    static String character(Character value) {
        return switch (value) {
            case 'a', '\uffff' -> "listed";
            case Character digit when Character.isDigit(digit) -> "digit";
            default -> "other";
        };
    }

    static String constant(Colour value) {
        return switch (value) {
            case GREEN -> "green";
            case Colour first when first.ordinal() == 0 -> "first";
            case BLUE -> "blue";
            case Colour rest -> "rest";
        };
    }

    static String qualified(Shape value) {
        return switch (value) {
            case Colour.RED -> "red";
            case Colour colour -> "colour";
            default -> "other";
        };
    }

    @SafeVarargs
    static <T> void show(Function<T, String> select, T... values) {
        StringBuilder line = new StringBuilder();
        long total = 0;
        for (T value : values) {
            try {
                line.append(select.apply(value)).append("; ");
                for (int i = 0; i < 30_000; i++) total += select.apply(value).length();
            } catch (NullPointerException e) {
                line.append("refused; ");
            }
        }
        System.out.println(line.append(total));
    }

    public static void main(String[] args) {
        show(PatternSwitches::type, null, new Circle(10), new Circle(1), new Square(2), new int[0], new String[0], "", "x", List.of());
        show(PatternSwitches::text, "a", "\u0000\u20ac", "abc", "b", "c", null);
        show(PatternSwitches::number, -1, 1_000_000, 2, 3, null);
        show(PatternSwitches::character, 'a', '\uffff', '7', 'z', null);
        show(PatternSwitches::constant, Colour.RED, Colour.GREEN, Colour.BLUE, null);
        show(PatternSwitches::qualified, Colour.RED, Colour.GREEN, new Circle(1), null);
    }
}
