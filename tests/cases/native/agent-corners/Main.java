import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.annotation.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.reflect.Method;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

public class Main {
    @Retention(RetentionPolicy.RUNTIME)
    @java.lang.annotation.Target({ElementType.METHOD, ElementType.PARAMETER, ElementType.TYPE_USE})
    @interface Note { String value(); ElementType[] kinds() default {}; Retention nested() default @Retention(RetentionPolicy.CLASS); }

    record Replacer(String className, String from, String to) implements ClassFileTransformer {
        public byte[] transform(Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            if (!className.equals(name)) return null;
            System.out.println("  " + from + " to " + to + " in " + module.getName() + ", loaded " + (old != null));
            return replace(bytes, from, to);
        }
    }

    static Instrumentation agent;

    public static void premain(String options, Instrumentation given) {
        agent = given;
        System.out.println("agent [" + options + "] " + given.isRedefineClassesSupported() + " " + given.isRetransformClassesSupported()
                + " " + given.isNativeMethodPrefixSupported());
    }

    public static void agentmain(String options, Instrumentation given) {
        premain(options, given);
    }

    static byte[] replace(byte[] bytes, String from, String to) {
        return new String(bytes, ISO_8859_1).replace(from, to).getBytes(ISO_8859_1);
    }

    public static void main(String[] args) throws Throwable {
        System.out.println("helper's loader " + Class.forName("Helper").getClassLoader());
        if (args.length == 0) return;
        Steps.transform();
        Steps.swap();
        Steps.refuse();
        Steps.spin();
    }
}

/** Apart from Main, since finding its premain would load Target too early. */
class Steps {
    static final Instrumentation agent = Main.agent;

    static byte[] read(String folder) throws Exception {
        return Files.readAllBytes(Path.of(folder, "Target.class"));
    }

    static void attempt(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(label + ": " + e);
        }
    }

    static String redefine(Class<?> type, byte[] bytes) throws Exception {
        agent.redefineClasses(new ClassDefinition(type, bytes));
        return "done";
    }

    static void transform() throws Exception {
        Main.Replacer once = new Main.Replacer("Target", "plain", "first"), again = new Main.Replacer("Target", "text", "text");
        Main.Replacer library = new Main.Replacer("java/util/StringTokenizer", "No such text", "No such text");
        Main.Replacer last = new Main.Replacer("Target", "first t", "LATER t");
        agent.addTransformer(last, true);
        agent.addTransformer(once);
        agent.addTransformer(new Main.Replacer("java/util/IllegalFormatWidthException", "toString", "toString"));
        agent.setNativeMethodPrefix(once, "$$");
        System.out.println(new Target().text() + " " + new IllegalFormatWidthException(3).getMessage());
        System.loadLibrary("wrapped");
        System.out.println("wrapped " + Target.wrapped());
        agent.removeTransformer(last);
        agent.addTransformer(again, true);
        agent.addTransformer(library, true);
        new StringTokenizer("");
        agent.retransformClasses(Target.class, Object.class, String.class, StringTokenizer.class);
        System.out.println(new Target().text() + " " + Target.wrapped());
        agent.removeTransformer(again);
        agent.removeTransformer(once);
    }

    static void swap() throws Throwable {
        Target plain = new Target(), sub = Target.class.cast(new Target() {});
        Supplier<String> face = sub, lambda = Target.lambda(), reference = Target::fixed;
        MethodHandle handle = MethodHandles.lookup().findVirtual(Target.class, "virtual", MethodType.methodType(String.class));
        Method reflected = Target.class.getMethod("virtual");
        for (String next : List.of("variants/next", "app", "variants/next", "app")) {
            Set<String> seen = new LinkedHashSet<>();
            for (int i = 0; i < 20_000; i++) {
                Collections.addAll(seen, Target.fixed(), plain.virtual(), sub.virtual(), face.get(), lambda.get(), reference.get(),
                        (String) handle.invokeExact(sub), (String) reflected.invoke(plain));
            }
            System.out.println(seen + " " + sub.getClass().getMethod("virtual").getAnnotation(Main.Note.class).value() + " " + Target.calls);
            Method earlier = Target.class.getMethod("marked", List.class);
            System.out.println(earlier.getAnnotatedParameterTypes()[0].toString().contains("old type"));
            System.out.println(plain.around(() -> attempt(next, () -> redefine(Target.class, read(next)))));
            // It parses its annotations only now.
            Main.Note note = (Main.Note) earlier.getParameterAnnotations()[0][0];
            System.out.println(note.value() + " " + note.kinds()[0] + " " + note.nested().value());
        }
    }

    static void refuse() throws Exception {
        for (String name : List.of("added", "deleted", "modified", "field", "supertypes", "final", "nested")) {
            attempt(name, () -> redefine(Target.class, read("variants/" + name)));
        }
        byte[] good = read("variants/next"), future = good.clone();
        future[7] = 99;
        attempt("truncated", () -> redefine(Target.class, Arrays.copyOf(good, 40)));
        attempt("future", () -> redefine(Target.class, future));
        attempt("name", () -> redefine(Main.class, good));
        attempt("unverifiable", () -> redefine(Target.class, Main.replace(good, "\u0004\u0060\u00ac", "\u0004\u0060\u00b0")));
        attempt("array", () -> redefine(int[].class, good));
        attempt("hidden", () -> redefine(Target.lambda().getClass(), good));
        attempt("null", () -> { agent.retransformClasses(Target.class, null); return "done"; });
        attempt("all or none", () -> {
            agent.redefineClasses(new ClassDefinition(Target.class, good), new ClassDefinition(Main.class, good));
            return "done";
        });
        System.out.println(Target.fixed());
        for (Class<?> type : List.of(int.class, int[].class, Target[][].class, Target.lambda().getClass())) {
            List<Class<?>> loaded = Arrays.asList(agent.getAllLoadedClasses());
            System.out.println("listed " + loaded.contains(type) + ", modifiable " + agent.isModifiableClass(type));
        }
        System.out.println("initiated " + Arrays.asList(agent.getInitiatedClasses(Main.class.getClassLoader())).contains(Target.class));
    }

    /** A loop that has inlined the old code ends only if it is deoptimised. */
    static void spin() throws Exception {
        Target target = new Target();
        Thread spinner = new Thread(() -> { while (target.virtual() == "old virtual") {} });
        spinner.start();
        Thread.sleep(300);
        redefine(Target.class, read("variants/next"));
        spinner.join();
        System.out.println("the loop has ended");
    }
}
