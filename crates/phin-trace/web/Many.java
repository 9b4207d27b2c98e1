import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** Defines many empty classes, whose names would be markup if a page were careless. */
public class Many {
    static class Definer extends ClassLoader {
        Definer() {
            super("<b>many</b>", null);
        }

        void define(byte[] bytes) {
            defineClass(null, bytes, 0, bytes.length);
        }
    }

    static byte[] emptyClass(String name) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeLong(0xCAFEBABE_0000_0034L);
        out.writeShort(5);
        int index = 1;
        for (String text : new String[] {name, "java/lang/Object"}) {
            out.writeByte(1);
            out.writeUTF(text);
            out.writeByte(7);
            out.writeShort(index);
            index += 2;
        }
        // Flags, this class and its superclass; no interfaces, fields, methods or attributes.
        for (int word : new int[] {0x21, 2, 4, 0, 0, 0, 0}) {
            out.writeShort(word);
        }
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws IOException {
        var definer = new Definer();
        for (int i = 0; i < 50_000; i++) {
            definer.define(emptyClass("<img src=x>" + i));
        }
        try {
            throw new LinkageError("</script><img src=x>");
        } catch (LinkageError expected) {
            // The trace lists it all the same.
        }
    }
}
