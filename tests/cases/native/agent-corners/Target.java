import java.lang.annotation.*;
import java.util.List;
import java.util.function.Supplier;

public class Target implements Supplier<String> {
    static int calls;
    public static String fixed() { calls++; return "old static"; }
    @Main.Note("old note") public String virtual() { return "old virtual"; }
    public String get() { return "old interface"; }
    public static Supplier<String> lambda() { return () -> "old lambda"; }
    public String around(Runnable action) { action.run(); try { return "old frame " + new StringBuilder("old").length() + String.valueOf((Object) Runnable.class) + (Integer) (Object) this; } catch (ClassCastException e) { Supplier<String> inner = this::virtual; return "old handler " + calls / 1000000000 + " " + inner.get(); } }
    public String text() { return "plain text"; }
    public static native int $$wrapped();
    public static int wrapped() { return $$wrapped() + 1; }
    public void marked(@Main.Note(value = "old", kinds = ElementType.FIELD, nested = @Retention(RetentionPolicy.SOURCE)) List<@Main.Note("old type") String> list) {}
    void spare() {}
}
