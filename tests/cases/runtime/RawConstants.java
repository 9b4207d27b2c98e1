// The constant pool that annotations are parsed from, and the attributes that only reflection reads.
// jdk: 17
// flags: --add-opens java.base/java.lang=ALL-UNNAMED --add-opens java.base/jdk.internal.reflect=ALL-UNNAMED -ea:a.b... -da:a.b.C -ea:RawConstants
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

public class RawConstants {
    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.RECORD_COMPONENT, ElementType.PARAMETER})
    @interface Mark { long value() default 1L << 40; }

    static class Sample {
        static long wide = 1L << 50;
        static double real = 2.5;

        Object use(List<?> list) { return list.size() + 100_000 * 1.5f + "text" + wide + real + 70_000 * list.hashCode(); }
    }

    record Pair<T>(@Mark(2) List<@Mark(3) T> left, int... right) { Pair {} }

    static Object call(Object receiver, Class<?> type, String name, Object... arguments) throws Throwable {
        Method method = Arrays.stream(type.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().get();
        method.setAccessible(true);
        return method.invoke(receiver, arguments);
    }

    public static void main(String[] args) throws Throwable {
        Object pool = call(Sample.class, Class.class, "getConstantPool");
        int size = (Integer) call(pool, pool.getClass(), "getSize");
        String readers = "Tag Class Int Long Float Double UTF8 Field Method MemberRefInfo ClassRefIndex NameAndTypeRefIndex NameAndTypeRefInfo";
        for (int i = 0; i <= size; i++) {
            int index = i;
            for (String reader : readers.split(" ")) attempt(index + " " + reader, () -> call(pool, pool.getClass(), "get" + reader + "At", index));
        }
        attempt("no pool", () -> call(int[].class, Class.class, "getConstantPool"));
        for (RecordComponent component : Pair.class.getRecordComponents()) {
            attempt(component.getName(), () -> new Object[] {component.getGenericSignature(), component.getAccessor(), component.getAnnotations(),
                component.getAnnotatedType(), component.getAccessor().getAnnotatedReturnType(), Pair.class.getDeclaredField(component.getName()).getAnnotatedType()});
        }
        attempt("parameters", () -> Pair.class.getDeclaredConstructors()[0].getParameters());
        attempt("their annotations", () -> Pair.class.getDeclaredConstructors()[0].getParameterAnnotations());
        attempt("default", () -> Mark.class.getMethod("value").getDefaultValue());
        attempt("record field", () -> { Field f = Pair.class.getDeclaredField("left"); f.setAccessible(true); f.set(new Pair<>(null), null); return 0; });
        Object directives = call(null, ClassLoader.class, "retrieveDirectives");
        for (Field field : directives.getClass().getDeclaredFields()) {
            field.setAccessible(true);
            attempt(field.getName(), () -> field.get(directives));
        }
        attempt("assertions", () -> RawConstants.class.desiredAssertionStatus() + " " + Sample.class.desiredAssertionStatus());
        attempt("boot package", () -> Package.getPackage("java.util").isSealed() + " " + Package.getPackage("java.awt.print"));
    }

    interface Step { Object run() throws Throwable; }

    static void attempt(String label, Step step) {
        String result;
        try {
            Object value = step.run();
            result = Arrays.deepToString(new Object[] {value});
        } catch (Throwable thrown) {
            result = "throws";
            for (Throwable t = thrown; t != null; t = t.getCause()) result += " " + t;
        }
        System.out.println(label + ": " + result.replaceAll("0x[0-9a-f]+|@[0-9a-f]{5,}|Lambda\\$\\d+", "#"));
    }
}
