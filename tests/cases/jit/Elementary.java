// Math's elementary functions have their special cases, stay within two ulps of StrictMath's (each may err by one),
// and give the same bits in hot code as at first.
// flags: -Xbatch
import java.util.Arrays;

public class Elementary {
    static final double[] SPECIAL = {Double.NaN, 1 / 0., -1 / 0., 0., -0., 1, -1};

    static double[] all(double x, double y) {
        return new double[] {Math.sin(x), Math.cos(x), Math.tan(x), Math.exp(x), Math.log(x), Math.log10(x), Math.pow(x, y), Math.pow(x, 2)};
    }

    static double[] strict(double x, double y) {
        return new double[] {
            StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x), StrictMath.exp(x), StrictMath.log(x), StrictMath.log10(x),
            StrictMath.pow(x, y), StrictMath.pow(x, 2),
        };
    }

    static int sweep() {
        java.util.Random random = new java.util.Random(1);
        int hash = 0;
        for (int i = 0; i < 20_000; i++) {
            double x = i % 4 == 0 ? Double.longBitsToDouble(random.nextLong()) : random.nextGaussian() * 20, y = random.nextInt(80) / 8. - 5;
            double[] found = all(x, y), wanted = strict(x, y);
            for (int f = 0; f < found.length; f++) {
                boolean isNear = Double.compare(found[f], wanted[f]) == 0 || Math.abs(found[f] - wanted[f]) <= 2 * Math.ulp(wanted[f]);
                if (!isNear) System.out.println("function " + f + " of " + x + ", " + y + " is " + found[f]);
            }
            hash = 31 * hash + Arrays.hashCode(found);
        }
        return hash;
    }

    public static void main(String[] args) {
        System.out.println(sweep() == sweep());
        for (double x : SPECIAL) {
            if (Math.abs(x) != 1) System.out.println(Arrays.toString(all(x, 3)));
            for (double y : SPECIAL) System.out.print(Math.pow(x, y) + " " + Math.pow(-2 * x, y) + " " + Math.pow(x / 2, y) + " ");
        }
        for (int n = 0; n < 23; n++) System.out.println(Math.pow(10, n) + " " + Math.log10(Math.pow(10, n)) + " " + Math.pow(-3, n));
    }
}
