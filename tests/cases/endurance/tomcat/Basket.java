import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.*;
import java.lang.reflect.Proxy;
import java.util.stream.IntStream;

/** Uses what a VM keeps tables for: annotations, lambdas, a proxy, an enum, reflection and code that gets hot. */
@WebServlet("/basket")
public class Basket extends HttpServlet {
    public interface Prices {
        int of(Size size);
    }

    public enum Size { SMALL, MEDIUM, LARGE }

    static final byte[] BALLAST = new byte[100_000];

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws java.io.IOException {
        Prices prices = (Prices) Proxy.newProxyInstance(
                Basket.class.getClassLoader(), new Class<?>[] {Prices.class}, (proxy, method, args) -> ((Size) args[0]).ordinal());
        int total = IntStream.range(0, 30_000).map(i -> prices.of(Size.values()[i % 3])).sum();
        response.getWriter().print(Size.valueOf("LARGE") + " " + total + " " + request.getContextPath());
    }
}
