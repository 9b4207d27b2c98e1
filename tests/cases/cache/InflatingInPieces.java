// A class file's deflate stream is consumed at the same pace whether or not the cache knows what it inflates to, and a
// caller may change its pieces or its input half way.
import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class InflatingInPieces {
    static void inflate(byte[] packed, int spoiledAfter, int... pieces) {
        Inflater inflater = new Inflater(true);
        inflater.setInput(packed);
        StringBuilder line = new StringBuilder();
        try {
            for (int call = 0; !inflater.finished() && call < 200; call++) {
                if (call == spoiledAfter) inflater.setInput(new byte[40]);
                byte[] piece = new byte[pieces[Math.min(call, pieces.length - 1)]];
                int length = inflater.inflate(piece);
                line.append(length + "/" + inflater.getRemaining() + "/" + Arrays.hashCode(piece) + " ");
                if (length < piece.length) break;
            }
        } catch (DataFormatException e) {
            line.append(e.getMessage());
        }
        System.out.println(line + " " + inflater.finished());
        inflater.end();
    }

    public static void main(String[] args) throws Exception {
        File file = new File("InflatingInPieces.class");
        byte[] bytes = new byte[(int) file.length()], packed = new byte[bytes.length];
        try (DataInputStream in = new DataInputStream(new FileInputStream(file))) {
            in.readFully(bytes);
        }
        Deflater deflater = new Deflater(6, true);
        deflater.setInput(bytes);
        deflater.finish();
        packed = Arrays.copyOf(packed, deflater.deflate(packed));
        // The second round finds what the first has recorded.
        for (int round = 0; round < 2; round++) {
            inflate(packed, -1, bytes.length);
            inflate(packed, -1, 500);
            inflate(packed, -1, 500, 500, 77, 900);
            inflate(packed, -1, 500, 0, 9000);
            inflate(packed, -1, 500, bytes.length - 500);
            inflate(packed, 2, 500);
        }
    }
}
