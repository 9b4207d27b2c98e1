// The exceptions, messages and conversions of reflective calls and of java.lang.reflect.Array.
// jdk: 17
// flags: --add-opens java.base/java.lang=ALL-UNNAMED
import java.lang.reflect.*;
import java.util.*;

public class ReflectiveErrors {
    static class Broken { static int value = 1 / Integer.parseInt("0"); static void call() {} }
    abstract static class Abstract { Abstract() {} }
    interface Face { default String name() { return "default"; } private String own() { return "own"; } static int shared() { return 3; } }
    static class Plain implements Face { Plain() {} Plain(long wide) { throw new IllegalStateException("" + wide); } }

    static String wide(short s, int i, long l, float f, double d, char c, boolean z, byte b, String t) {
        return s + " " + i + " " + l + " " + f + " " + d + " " + (int) c + " " + z + " " + b + " " + t;
    }

    static int small() { return 1; }

    static Method method(Class<?> type, String name) {
        return Arrays.stream(type.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().get();
    }

    public static void main(String[] args) throws Exception {
        Object[] boxes = {true, (byte) -2, '\uffff', (short) -4, -5, -6L, -7f, -8d, "text", null};
        Class<?>[] types = {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, String.class};
        for (Class<?> type : types) {
            Object array = Array.newInstance(type, 1);
            for (Object box : boxes) attempt(type + " = " + (box instanceof Character ? "char" : box), () -> { Array.set(array, 0, box); return Array.get(array, 0); });
            for (String name : "Boolean Byte Char Short Int Long Float Double".split(" ")) {
                Method get = method(Array.class, "get" + name), set = method(Array.class, "set" + name);
                Object box = boxes[Arrays.asList(types).indexOf(get.getReturnType())];
                attempt(type + " set" + name, () -> set.invoke(null, array, 0, box));
                attempt(type + " get" + name, () -> get.invoke(null, array, 0));
            }
            attempt("bounds", () -> Array.get(array, 1));
            attempt("bounds and null", () -> { Array.set(array, -1, null); return 0; });
            attempt("bounds and type", () -> { Array.set(array, 1, args); return 0; });
        }
        attempt("no array", () -> Array.getLength("x"));
        attempt("no array, int", () -> Array.getInt("x", 0));
        attempt("null array", () -> Array.getLength(null));
        attempt("void", () -> Array.newInstance(void.class, 1));
        attempt("negative void", () -> Array.newInstance(void.class, -1));
        attempt("null type", () -> Array.newInstance(null, -1));
        attempt("no dimensions", () -> Array.newInstance(int.class));
        attempt("null dimensions", () -> Array.newInstance(int.class, (int[]) null));
        attempt("negative after zero", () -> Array.newInstance(int.class, 0, -3));
        attempt("255", () -> Array.newInstance(int.class, new int[255]).getClass().getName().length());
        attempt("256", () -> Array.newInstance(int[].class, new int[255]));
        attempt("256 by one", () -> Array.newInstance(Array.newInstance(int.class, new int[255]).getClass(), 1));
        attempt("ragged", () -> Array.newInstance(String[].class, 2, 1));

        Method wide = method(ReflectiveErrors.class, "wide");
        attempt("widened", () -> wide.invoke(null, (byte) -1, 'a', -3, 4L, 5f, 'b', true, (byte) -8, null));
        attempt("narrowed", () -> wide.invoke(null, 1, 'a', -3, 4L, 5f, 'b', true, (byte) -8, null));
        attempt("null primitive", () -> wide.invoke(null, new Object[9]));
        attempt("too few", () -> wide.invoke(null));
        attempt("fresh box", () -> method(ReflectiveErrors.class, "small").invoke("ignored") == (Object) 1);
        attempt("no receiver", () -> method(Face.class, "name").invoke(null));
        attempt("wrong receiver", () -> method(Face.class, "name").invoke("x"));
        attempt("default", () -> method(Face.class, "name").invoke(new Plain()));
        attempt("private in interface", () -> method(Face.class, "own").invoke(new Plain()));
        attempt("static in interface", () -> method(Face.class, "shared").invoke(null));
        attempt("Object's on an array", () -> Object.class.getMethod("getClass").invoke(new int[0]));
        attempt("clone of an array", () -> { Method m = method(Object.class, "clone"); m.setAccessible(true); return m.invoke(new int[2]); });
        attempt("polymorphic", () -> method(java.lang.invoke.MethodHandle.class, "invokeExact").invoke(java.lang.invoke.MethodHandles.zero(int.class), (Object) args));
        attempt("initialiser", () -> method(Broken.class, "call").invoke(null));
        attempt("initialiser again", () -> method(Broken.class, "call").invoke(null));
        attempt("abstract", () -> Abstract.class.getDeclaredConstructor().newInstance());
        attempt("constructor throws", () -> Plain.class.getDeclaredConstructor(long.class).newInstance('a'));
        for (Class<?> type : new Class<?>[] {void.class, int.class, int[].class, Face.class, Face[][].class, Plain.class, Abstract[].class}) {
            attempt(type.getName(), () -> new Object[] {
                type.getModifiers(), type.getSuperclass(), type.getInterfaces(), type.getNestHost(), type.getNestMembers().length,
                type.getDeclaringClass(), type.getSigners(), type.getPermittedSubclasses(), type.getRecordComponents(), type.getModule(),
                type.getDeclaredClasses(), type.getDeclaredFields(), type.getAnnotations(), type.desiredAssertionStatus(),
                type.getProtectionDomain().getCodeSource() == null, type.isAssignableFrom(type), Object.class.isAssignableFrom(type)});
        }
        for (String name : new String[] {"", "int", "[V", "[", "[L;", "[Lno.Such;", "[Ljava.lang.String", "java/lang/String", "Ljava.lang.String;", "[[Z", "a\0b", "\u00e9", "[II", ".", "a..b"}) {
            attempt("forName", () -> Class.forName(name));
            attempt("forName in the boot loader", () -> Class.forName(name, false, null));
        }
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
