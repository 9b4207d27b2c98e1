import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import jdk.internal.org.objectweb.asm.*;
import jdk.internal.org.objectweb.asm.Type;

/** Call sites that javac would not write: lambdas with types drawn at random, odd handles and odd recipes. */
public class Irregular {
    public interface Face {}

    static final Map<Class<?>, Object> SAMPLES = new LinkedHashMap<>();
    static final String FACTORY = "java/lang/invoke/LambdaMetafactory", CONCAT = "java/lang/invoke/StringConcatFactory";
    static final String LEAD = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
    static final Handle LAMBDA = bootstrap(FACTORY, "metafactory",
        "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;");
    static final Handle OPTIONS = bootstrap(FACTORY, "altMetafactory", "[Ljava/lang/Object;");
    static final Handle RECIPE = bootstrap(CONCAT, "makeConcatWithConstants", "Ljava/lang/String;[Ljava/lang/Object;");
    static int made;

    static Handle bootstrap(String owner, String name, String rest) {
        return new Handle(H_INVOKESTATIC, owner, name, LEAD + rest + ")Ljava/lang/invoke/CallSite;", false);
    }

    static String host() { return "Host" + made; }

    /** Links one site in a new class, which has an identity method for each type, and calls what it gives. */
    static void link(String title, Handle bootstrap, String descriptor, Object... arguments) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(V11, ACC_PUBLIC, host(), null, "java/lang/Object", null);
        for (Class<?> sample : SAMPLES.keySet()) {
            Type type = Type.getType(sample);
            MethodVisitor same = writer.visitMethod(ACC_STATIC, "same", Type.getMethodDescriptor(type, type), null, null);
            same.visitVarInsn(type.getOpcode(ILOAD), 0);
            same.visitInsn(type.getOpcode(IRETURN));
            same.visitMaxs(0, 0);
        }
        MethodVisitor run = writer.visitMethod(ACC_STATIC, "run", "()Ljava/lang/Object;", null, null);
        for (Type captured : Type.getArgumentTypes(descriptor)) {
            run.visitInsn(captured == Type.INT_TYPE ? ICONST_4 : ACONST_NULL);
        }
        run.visitInvokeDynamicInsn("call", descriptor, bootstrap, arguments);
        run.visitInsn(ARETURN);
        run.visitMaxs(0, 0);
        made++;
        Object outcome;
        try {
            outcome = MethodHandles.lookup().defineClass(writer.toByteArray()).getDeclaredMethod("run").invoke(null);
            if (outcome instanceof Face) {
                Method call = outcome.getClass().getDeclaredMethods()[0];
                call.setAccessible(true);
                outcome = call.invoke(outcome, Arrays.stream(call.getParameterTypes()).map(SAMPLES::get).toArray());
            }
            outcome = outcome == null ? null : outcome.getClass().getSimpleName() + " " + outcome;
        } catch (InvocationTargetException e) {
            Throwable thrown = e.getCause();
            outcome = thrown.getClass().getName() + " " + (thrown.getCause() == null ? "" : thrown.getCause().getClass());
        }
        System.out.println(title + ": " + outcome);
    }

    static Type unary(Class<?> parameter, Class<?> result) {
        return Type.getMethodType(Type.getType(result), Type.getType(parameter));
    }

    public static void main(String[] args) throws Exception {
        for (Object box : List.of(true, (byte) -1, 'c', (short) -2, 3, 1L << 40, 0.1f, 0.25)) {
            SAMPLES.put(MethodType.methodType(box.getClass()).unwrap().returnType(), box);
            SAMPLES.put(box.getClass(), box);
        }
        SAMPLES.put(Object.class, 7);
        SAMPLES.put(Number.class, 8L);
        SAMPLES.put(Comparable.class, 'x');
        SAMPLES.put(String.class, "text");
        List<Class<?>> types = List.copyOf(SAMPLES.keySet());
        Random random = new Random(1);
        String plain = "()LIrregular$Face;";
        for (int round = 0; round < 600; round++) {
            // Each type is mostly its neighbour's, or few sites would link.
            Class<?>[] chain = new Class<?>[5];
            for (int i = 0; i < chain.length; i++) {
                int draw = i == 0 ? 0 : random.nextInt(8);
                chain[i] = draw < 2 ? types.get(random.nextInt(types.size())) : draw == 2 ? Object.class : chain[i - 1];
            }
            if (round % 20 == 0) chain[3] = chain[4] = void.class;
            Handle same = new Handle(H_INVOKESTATIC, host(), "same", unary(chain[2], chain[2]).getDescriptor(), false);
            link(Arrays.toString(chain), LAMBDA, plain, unary(chain[0], chain[4]), same, unary(chain[1], chain[3]));
        }

        Type gives = Type.getType("()Ljava/lang/Object;"), face = Type.getType(Face.class);
        Handle list = new Handle(H_INVOKESTATIC, "java/util/List", "of", "()Ljava/util/List;", true);
        for (int kind : new int[] {H_INVOKEVIRTUAL, H_INVOKESPECIAL, H_INVOKESTATIC}) {
            for (String name : List.of("clone", "absent")) {
                Handle handle = new Handle(kind, "java/lang/Object", name, gives.getDescriptor(), false);
                link(kind + " " + name, LAMBDA, "(L" + host() + ";)LIrregular$Face;", gives, handle, gives);
            }
        }
        link("field", LAMBDA, plain, gives, new Handle(H_GETSTATIC, "java/lang/Integer", "MAX_VALUE", "I", false), gives);
        link("not an interface", LAMBDA, "()Ljava/lang/String;", gives, list, gives);
        link("captures too much", LAMBDA, "(I)LIrregular$Face;", gives, list, gives);
        link("too few arguments", LAMBDA, plain, gives, list);
        link("arguments out of order", LAMBDA, plain, list, gives, gives);
        link("marker twice", OPTIONS, plain, gives, list, gives, 2, 2, face, face);
        link("marker is a class", OPTIONS, plain, gives, list, gives, 2, 1, Type.getType(String.class));
        link("bridge twice", OPTIONS, plain, gives, list, gives, 4, 1, gives);
        link("negative count", OPTIONS, plain, gives, list, gives, 2, -1);
        link("left over", OPTIONS, plain, gives, list, gives, 0, 0);

        String text = "(I)Ljava/lang/String;";
        link("no arguments", RECIPE, "()Ljava/lang/String;", "only \2", "text");
        link("empty", RECIPE, "()Ljava/lang/CharSequence;", "");
        link("numbers as constants", RECIPE, text, "\2\1\2", 1.5, 7L);
        link("short recipe", RECIPE, text, "none");
        link("missing constant", RECIPE, text, "\1\2");
        link("spare constant", RECIPE, text, "\1", "spare");
        link("wrong result", RECIPE, "(I)Ljava/lang/Integer;", "\1");
        link("too many slots", RECIPE, "(" + "I".repeat(201) + ")Ljava/lang/String;", "\1".repeat(201));
    }
}
