// jdk: 17+
import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Touching a mapped file beyond its end throws InternalError, from cold code and from hot, and the VM goes on. */
public class TruncatedMapping {
    static final int SIZE = 1 << 20;
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static long sum;

    /** The error need not come at once. */
    static String outcome(Consumer<ByteBuffer> access, ByteBuffer buffer) throws Exception {
        try {
            access.accept(buffer);
            for (int i = 0; i < 3; i++) {
                Thread.sleep(1);
                sum += new int[2][2].length;
            }
            return "done";
        } catch (InternalError e) {
            return "InternalError " + e.getMessage().contains("unsafe memory access");
        }
    }

    public static void main(String[] args) throws Exception {
        Map<String, Consumer<ByteBuffer>> accesses = new LinkedHashMap<>();
        accesses.put("get", buffer -> sum += buffer.get(5));
        accesses.put("getLong", buffer -> sum += buffer.getLong(4096));
        accesses.put("getDouble", buffer -> sum += buffer.getDouble(8));
        accesses.put("put", buffer -> buffer.put(9, (byte) 1));
        accesses.put("putInt", buffer -> buffer.putInt(8, (int) sum));
        accesses.put("getVolatile", buffer -> sum += (int) INTS.getVolatile(buffer, 16));
        accesses.put("bulk get", buffer -> buffer.duplicate().get(new byte[300]));
        accesses.put("bulk put", buffer -> buffer.duplicate().put(new byte[300]));
        accesses.put("swapped get", buffer -> buffer.asIntBuffer().get(new int[50]));

        Path path = Files.createTempFile("mapped", null);
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            Files.delete(path);
            ByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            for (int warmUp : new int[] {0, 300_000}) {
                for (String name : accesses.keySet()) {
                    Consumer<ByteBuffer> access = accesses.get(name);
                    file.setLength(SIZE);
                    for (int i = 0; i < warmUp; i++) access.accept(buffer);
                    System.out.print(name + ": " + outcome(access, buffer));
                    file.setLength(0);
                    System.out.println(", then " + outcome(access, buffer));
                }
            }
        }
    }
}
