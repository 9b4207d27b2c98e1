import static org.objectweb.asm.Opcodes.*;

import java.lang.reflect.Method;
import java.util.Random;
import org.objectweb.asm.*;

/** Makes and runs methods `int run(int x, int fuel)` whose blocks jump to one another at random. */
public class Tangle extends ClassLoader {
    static final int X = 0, FUEL = 1, SUM = 2;

    static void block(MethodVisitor code, Random random, Label[] blocks, Label end) {
        code.visitVarInsn(ILOAD, X);
        code.visitLdcInsn(random.nextInt() | 1);
        code.visitInsn(IMUL);
        code.visitVarInsn(ILOAD, SUM);
        code.visitInsn(IADD);
        code.visitVarInsn(ISTORE, X);
        code.visitIincInsn(SUM, random.nextInt(100));
        code.visitIincInsn(FUEL, -1);
        code.visitVarInsn(ILOAD, FUEL);
        code.visitJumpInsn(IFLT, end);
        code.visitVarInsn(ILOAD, X);
        code.visitJumpInsn(IFLT, blocks[random.nextInt(blocks.length)]);
    }

    Method generate(Random random) throws Exception {
        ClassWriter file = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        file.visit(V1_8, ACC_PUBLIC, "Tangled", null, "java/lang/Object", null);
        MethodVisitor code = file.visitMethod(ACC_PUBLIC | ACC_STATIC, "run", "(II)I", null, null);
        Label[] blocks = new Label[2 + random.nextInt(7)];
        java.util.Arrays.setAll(blocks, index -> new Label());
        Label end = new Label();
        code.visitInsn(ICONST_0);
        code.visitVarInsn(ISTORE, SUM);
        code.visitVarInsn(ILOAD, X);
        code.visitTableSwitchInsn(0, blocks.length - 1, blocks[0], blocks);
        for (Label block : blocks) {
            code.visitLabel(block);
            block(code, random, blocks, end);
        }
        code.visitJumpInsn(GOTO, blocks[random.nextInt(blocks.length)]);
        code.visitLabel(end);
        code.visitVarInsn(ILOAD, X);
        code.visitInsn(IRETURN);
        code.visitMaxs(0, 0);
        byte[] bytes = file.toByteArray();
        return defineClass(null, bytes, 0, bytes.length).getMethod("run", int.class, int.class);
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < 100; seed++) {
            Method run = new Tangle().generate(new Random(seed));
            // Half of the methods get hot within their first call.
            int hash = (int) run.invoke(null, 1, seed % 2 * 100_000);
            for (int call = 0; call < 1000; call++) hash = 31 * hash + (int) run.invoke(null, call % 9, call % 50);
            System.out.println(hash);
        }
    }
}
