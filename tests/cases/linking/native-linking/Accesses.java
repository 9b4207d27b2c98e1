import java.lang.invoke.*;
import java.util.concurrent.Callable;

/** Calls of a VarHandle whose types match it, need converting, or are wrong. */
public class Accesses {
    int number;
    byte small;
    String text = "a";
    static long shared;

    static void attempt(Callable<?> body) {
        try {
            System.out.println(body.call());
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        VarHandle number = lookup.findVarHandle(Accesses.class, "number", int.class);
        VarHandle small = lookup.findVarHandle(Accesses.class, "small", byte.class);
        VarHandle text = lookup.findVarHandle(Accesses.class, "text", String.class);
        VarHandle shared = lookup.findStaticVarHandle(Accesses.class, "shared", long.class);
        VarHandle element = MethodHandles.arrayElementVarHandle(double[].class);
        Accesses holder = new Accesses();
        attempt(() -> number.compareAndSet(holder, 0, 5));
        attempt(() -> (int) number.getAndBitwiseXorAcquire(holder, 3));
        attempt(() -> (long) number.getOpaque(holder));
        attempt(() -> number.getAndAdd(holder, Short.valueOf((short) 2)));
        attempt(() -> { number.getAndSet(holder, 9); return holder.number; });
        attempt(() -> (byte) small.getAndAdd(holder, (byte) -1) + (byte) small.getVolatile(holder));
        attempt(() -> (String) text.compareAndExchangeRelease(holder, holder.text, "b"));
        attempt(() -> (long) shared.getAndAddRelease(1L << 40) + (long) shared.get());
        attempt(() -> (double) element.getAndAdd(new double[] {1.5}, 0, 1.0));
        attempt(() -> (double) element.get(new double[0], 0));
        attempt(() -> (Integer) text.get(holder));
        attempt(() -> (String) text.getAndAdd(holder, "c"));
        attempt(() -> (int) number.get("holder"));
        attempt(() -> (int) number.get(holder, 1, 2L, 3f));
        attempt(() -> (int) number.withInvokeExactBehavior().get((Object) holder));
    }
}
