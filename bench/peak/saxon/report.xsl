<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html" indent="yes"/>
  <xsl:key name="by-id" match="book" use="@id"/>
  <xsl:template match="/catalogue">
    <html>
      <xsl:for-each-group select="book" group-by="author">
        <xsl:sort select="current-grouping-key()"/>
        <h2><xsl:value-of select="upper-case(current-grouping-key()), format-number(avg(current-group()/price), '#,##0.00')"/></h2>
        <table>
          <xsl:apply-templates select="current-group()[price > 5]">
            <xsl:sort select="number(price)" order="descending"/>
          </xsl:apply-templates>
        </table>
      </xsl:for-each-group>
    </html>
  </xsl:template>
  <xsl:template match="book">
    <tr class="{if (position() mod 2 = 0) then 'even' else 'odd'}">
      <td><xsl:value-of select="replace(title, '(\w+) (\w+)', '$2, $1')"/></td>
      <td><xsl:value-of select="distinct-values(tokenize(tags, ';'))" separator=" / "/></td>
      <td><xsl:value-of select="key('by-id', @sequel)/title"/></td>
    </tr>
  </xsl:template>
</xsl:stylesheet>
