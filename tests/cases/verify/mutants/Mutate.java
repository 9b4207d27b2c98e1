import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.objectweb.asm.*;

/**
 * Defines and links COUNT mutants of the classes in the folder `classes`, from number FIRST on, and prints how each fares.
 * Those of Calculation are also run, if they must end. Given a third argument, it saves the mutants in that folder.
 */
public class Mutate {
    static final Map<String, Mutant> SEEDS = new TreeMap<>();

    /** Holds one mutant, and the other seeds as they are. */
    static class Loader extends ClassLoader {
        Loader() { super(null); }

        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!SEEDS.containsKey(name)) throw new ClassNotFoundException(name);
            return define(SEEDS.get(name).seed);
        }
    }

    /** Whether every jump and every handler leads forwards. */
    static boolean mustEnd(byte[] bytes) {
        Set<Label> passed = new HashSet<>();
        Map<Label, List<Label>> handlersByEnd = new HashMap<>();
        MethodVisitor check = new MethodVisitor(Opcodes.ASM9) {
            public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
                handlersByEnd.computeIfAbsent(end, key -> new ArrayList<>()).add(handler);
            }

            public void visitLabel(Label label) {
                for (Label handler : handlersByEnd.getOrDefault(label, List.of())) visitJumpInsn(Opcodes.GOTO, handler);
                passed.add(label);
            }

            public void visitJumpInsn(int opcode, Label target) {
                if (opcode == Opcodes.JSR || passed.contains(target)) throw new IllegalStateException();
            }

            public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... targets) { visitLookupSwitchInsn(otherwise, null, targets); }

            public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] targets) {
                visitJumpInsn(Opcodes.GOTO, otherwise);
                for (Label target : targets) visitJumpInsn(Opcodes.GOTO, target);
            }
        };
        try {
            new ClassReader(bytes).accept(new ClassVisitor(Opcodes.ASM9) {
                public MethodVisitor visitMethod(int flags, String name, String descriptor, String signature, String[] thrown) { return check; }
            }, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            return true;
        } catch (RuntimeException e) {
            return false;
        }
    }

    static String results(Method compute) throws IllegalAccessException {
        StringBuilder results = new StringBuilder();
        for (int n : new int[] {0, 1, 2, 3, 5, 1000, -77, 2}) {
            try {
                results.append(' ').append(compute.invoke(null, n));
            } catch (InvocationTargetException e) {
                results.append(' ').append(e.getCause().getClass().getSimpleName());
            }
        }
        return results.toString();
    }

    static String outcome(String name, Mutant.Damaged mutant) {
        byte[] bytes = mutant.bytes();
        String step = "define";
        try {
            Class<?> defined = new Loader().define(bytes);
            step = "link";
            defined.getConstructors();
            if (!name.equals("Calculation") || !mustEnd(bytes)) return "accepted";
            step = "call";
            return "ran" + results(defined.getDeclaredMethod("compute", int.class));
        } catch (LinkageError | RuntimeException | ReflectiveOperationException e) {
            return step + " " + (step.equals("link") && mutant.isScattered() ? "refused" : e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        for (String file : Path.of("classes").toFile().list()) {
            SEEDS.put(file.replace(".class", ""), new Mutant(Files.readAllBytes(Path.of("classes", file))));
        }
        List<String> names = new ArrayList<>(SEEDS.keySet());
        for (int i = 0; i < 3; i++) names.addAll(List.of("Calculation", "Calculation", "Seed", "Old"));
        for (int number = Integer.parseInt(args[0]), end = number + Integer.parseInt(args[1]); number < end; number++) {
            String name = names.get(number % names.size());
            Mutant.Damaged mutant = SEEDS.get(name).next(new Random(number * 0x9e3779b97f4a7c15L));
            if (args.length > 2) Files.write(Path.of(args[2], number + ".class"), mutant.bytes());
            System.out.println(number + " " + name + " " + outcome(name, mutant));
        }
    }
}
