// Downcalls and upcalls: registers of both kinds, the stack, structs, variadic functions, errno and heap arrays.
// jdk: 22+
// flags: --enable-native-access=ALL-UNNAMED
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;

public class ForeignFunctions {
    static final Linker LINKER = Linker.nativeLinker();
    static final StructLayout MIXED = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_LONG);

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), type, options);
    }

    static MemorySegment stub(String name, FunctionDescriptor type, Arena arena) throws Exception {
        MethodHandle target = MethodHandles.lookup().findStatic(ForeignFunctions.class, name, type.toMethodType());
        return LINKER.upcallStub(target, type, arena);
    }

    static int compare(MemorySegment a, MemorySegment b) {
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    static MemorySegment many(byte a, short b, int c, long d, int e, int f, byte g, float h, long i, MemorySegment j) {
        System.gc();
        System.out.println(List.of(a, b, c, d, e, f, g, h, i));
        j.set(JAVA_DOUBLE, 0, j.get(JAVA_DOUBLE, 0) + h);
        j.set(JAVA_LONG, 8, j.get(JAVA_LONG, 8) + i);
        return j;
    }

    static MemorySegment onThread(MemorySegment argument) {
        System.out.println("daemon " + Thread.currentThread().isDaemon());
        return argument;
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofShared()) {
            FunctionDescriptor length = FunctionDescriptor.of(JAVA_LONG, ADDRESS);
            MethodHandle strlen = function("strlen", length);
            MemorySegment text = arena.allocateFrom("hello");
            long total = 0;
            for (int i = 0; i < 50_000; i++) total += (long) strlen.invokeExact(text);
            System.out.println(total);
            MemorySegment array = MemorySegment.ofArray(new byte[] {1, 2, 3, 0}).asSlice(1);
            System.out.println(function("strlen", length, Linker.Option.critical(true)).invoke(array));
            System.out.println(function("ldexpf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_INT)).invoke(1.5f, 3));

            FunctionDescriptor divide = FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG);
            MemorySegment quotient = (MemorySegment) function("ldiv", divide).invoke(arena, -17L, 5L);
            System.out.println(Arrays.toString(quotient.toArray(JAVA_LONG)));

            FunctionDescriptor print = FunctionDescriptor.of(
                JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, JAVA_LONG);
            MemorySegment out = arena.allocate(100), format = arena.allocateFrom("%d %.2f %d %d %d %s %ld");
            function("snprintf", print, Linker.Option.firstVariadicArg(3)).invoke(out, 100L, format, -1, 2.5, 3, 4, 5, text, 1L << 40);
            System.out.println(out.getString(0));

            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            MethodHandle close = function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
            System.out.println(close.invoke(state, -1) + " errno " + state.get(JAVA_INT, 0));

            AddressLayout toInt = ADDRESS.withTargetLayout(JAVA_INT);
            MemorySegment numbers = arena.allocateFrom(JAVA_INT, 5, -3, 9, 0, 7);
            function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                .invoke(numbers, 5L, 4L, stub("compare", FunctionDescriptor.of(JAVA_INT, toInt, toInt), arena));
            System.out.println(Arrays.toString(numbers.toArray(JAVA_INT)));

            FunctionDescriptor many = FunctionDescriptor.of(
                MIXED, JAVA_BYTE, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_BYTE, JAVA_FLOAT, JAVA_LONG, MIXED);
            MemorySegment mixed = (MemorySegment) LINKER.downcallHandle(stub("many", many, arena), many)
                .invoke(arena, (byte) -1, (short) -2, 3, 4L, 5, 6, (byte) -7, 8.5f, 9L, arena.allocate(MIXED));
            System.out.println(mixed.get(JAVA_DOUBLE, 0) + " " + mixed.get(JAVA_LONG, 8));

            MemorySegment thread = arena.allocate(JAVA_LONG), start = stub("onThread", FunctionDescriptor.of(ADDRESS, ADDRESS), arena);
            function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS))
                .invoke(thread, MemorySegment.NULL, start, MemorySegment.NULL);
            MethodHandle join = function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS));
            System.out.println(join.invoke(thread.get(JAVA_LONG, 0), MemorySegment.NULL));
        }
    }
}
