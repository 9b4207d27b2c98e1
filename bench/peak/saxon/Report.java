import java.io.*;
import java.util.Random;
import javax.xml.transform.Templates;
import javax.xml.transform.stream.*;

public class Report {
    static String catalogue(Random random) {
        StringBuilder xml = new StringBuilder("<catalogue>");
        for (int id = 0; id < 2000; id++) {
            xml.append(String.format(
                "<book id='b%d' sequel='b%d'><author>Author %d</author><title>Volume %x &amp; notes</title><price>%d.%02d</price><tags>t%d;t%d;new</tags></book>",
                id, random.nextInt(2000), random.nextInt(150), random.nextInt(), random.nextInt(60), random.nextInt(100), random.nextInt(9), random.nextInt(9)));
        }
        return xml.append("</catalogue>").toString();
    }

    public static void main(String[] args) throws Exception {
        Templates report = new net.sf.saxon.TransformerFactoryImpl().newTemplates(new StreamSource(new File("report.xsl")));
        Random random = new Random(1);
        long hash = 0;
        for (int round = 0; round < 150; round++) {
            StringWriter page = new StringWriter();
            report.newTransformer().transform(new StreamSource(new StringReader(catalogue(random))), new StreamResult(page));
            hash = 31 * hash + page.toString().hashCode();
        }
        System.out.println(hash);
    }
}
