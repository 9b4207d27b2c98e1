import static org.objectweb.asm.Opcodes.*;

import java.io.*;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/** Arguments: a kind (method, depth, jars or classes), its size, and the folder for the jars. */
public class Generate {
    static int position(MethodVisitor code) {
        Label here = new Label();
        code.visitLabel(here);
        return here.getOffset();
    }

    /** Fills `length` bytes with blocks that each branch, divide and catch. */
    static void operator(MethodVisitor code, int length, int seed) {
        for (int block = seed; position(code) + 40 < length; block++) {
            Label start = new Label(), end = new Label(), handler = new Label(), next = new Label();
            code.visitTryCatchBlock(start, end, handler, "java/lang/ArithmeticException");
            code.visitIincInsn(1, block % 127);
            code.visitVarInsn(ILOAD, 1);
            code.visitInsn(ICONST_4);
            code.visitInsn(IAND);
            code.visitJumpInsn(IFEQ, next);
            code.visitLabel(start);
            code.visitIntInsn(SIPUSH, 30_000);
            code.visitVarInsn(ILOAD, 1);
            code.visitInsn(IDIV);
            code.visitVarInsn(ILOAD, 1);
            code.visitInsn(IXOR);
            code.visitVarInsn(ISTORE, 1);
            code.visitLabel(end);
            code.visitJumpInsn(GOTO, next);
            code.visitLabel(handler);
            code.visitInsn(POP);
            code.visitLabel(next);
        }
        while (position(code) + 2 < length) code.visitInsn(NOP);
        code.visitVarInsn(ILOAD, 1);
        code.visitInsn(IRETURN);
        code.visitMaxs(0, 0);
    }

    static byte[] classFile(String name, String superclass, int number, int length) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        writer.visit(V1_8, ACC_PUBLIC | ACC_SUPER, name, null, superclass, new String[] {"java/util/function/IntUnaryOperator"});
        writer.visitField(0, "field" + number, "Ljava/lang/Object;", null, null);
        MethodVisitor constructor = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        constructor.visitVarInsn(ALOAD, 0);
        constructor.visitMethodInsn(INVOKESPECIAL, superclass, "<init>", "()V", false);
        constructor.visitInsn(RETURN);
        constructor.visitMaxs(0, 0);
        operator(writer.visitMethod(ACC_PUBLIC, "applyAsInt", "(I)I", null, null), length, number);
        operator(writer.visitMethod(ACC_PUBLIC, "method" + number, "(I)I", null, null), 2, number);
        return writer.toByteArray();
    }

    public static void main(String[] args) throws IOException {
        String kind = args[0], superclass = "java/lang/Object";
        int size = Integer.parseInt(args[1]), jars = kind.equals("jars") ? size : 1;
        int classes = kind.equals("method") ? 1 : size / jars, number = 0;
        new File(args[2]).mkdirs();
        for (int jar = 0; jar < jars; jar++) {
            try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(args[2] + "/" + jar + ".jar")))) {
                for (int i = 0; i < classes; i++, number++) {
                    String name = Use.name(kind, number).replace('.', '/');
                    out.putNextEntry(new ZipEntry(name + ".class"));
                    out.write(classFile(name, superclass, number, kind.equals("method") ? size : 80));
                    if (kind.equals("depth")) superclass = name;
                }
            }
        }
    }
}
