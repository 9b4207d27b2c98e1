import jakarta.servlet.http.*;
import java.io.IOException;
import java.util.*;
import org.apache.catalina.startup.Tomcat;

/** Tomcat with one servlet that renders JSON. Prints its port once it is listening. */
public class Shop extends HttpServlet {
    record Item(int id, String name, double price, List<String> tags) {}

    final com.fasterxml.jackson.databind.ObjectMapper mapper = new com.fasterxml.jackson.databind.ObjectMapper();

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        List<Item> items = new ArrayList<>();
        for (int id = Integer.parseInt(request.getParameter("count")); id > 0; id--) {
            items.add(new Item(id, request.getParameter("name") + " " + id, id * 1.25, List.of("new", "tag" + id % 3)));
        }
        response.setContentType("application/json");
        response.getOutputStream().write(mapper.writeValueAsBytes(Map.of("items", items)));
    }

    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("base");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", null), "shop", new Shop()).addMapping("/items");
        tomcat.start();
        System.out.println(tomcat.getConnector().getLocalPort());
        tomcat.getServer().await();
    }
}
