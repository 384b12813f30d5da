#include "analysis/page.h"

#include "util/json.h"

#define MAX_TABLE_ROWS 2000
#define PLOTLY_URL "https://cdn.plot.ly/plotly-2.35.2.min.js"

static const char style[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#24292f;background:#fff;max-width:1180px;"
    "margin:2em auto;padding:0 1.5em}\n"
    "h1{margin:0 0 .2em;overflow-wrap:anywhere}\n"
    "h2{margin:1.8em 0 .6em;padding-bottom:.2em;border-bottom:1px solid #d0d7de}\n"
    "h3{margin:1.4em 0 0}\n"
    "p{margin:.3em 0;color:#57606a}\n"
    "p.warning{color:#24292f;background:#fff8c5;padding:.4em .8em;border-radius:4px}\n"
    "summary{cursor:pointer;color:#0969da;margin:.3em 0}\n"
    ".figure:not(:hover) .modebar-container{visibility:hidden}\n"
    ".table{overflow:auto;max-height:36em;margin:.6em 0}\n"
    "table{border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.25em .8em;text-align:left;border-bottom:1px solid #eaeef2}\n"
    "th{position:sticky;top:0;background:#f6f8fa}\n"
    "@media print{.table{max-height:none}.figure{break-inside:avoid}}\n";

static const char drawing[] =
    "for (const holder of document.querySelectorAll('.figure')) {\n"
    "  const draw = () => {\n"
    "    if (!window.Plotly) {\n"
    "      holder.textContent = 'This figure needs plotly.js, which could not be loaded.';\n"
    "      return;\n"
    "    }\n"
    "    const figure = JSON.parse(holder.nextElementSibling.textContent);\n"
    "    figure.config = {responsive: true, displaylogo: false,\n"
    "                     toImageButtonOptions: {format: 'svg'}};\n"
    "    Plotly.newPlot(holder, figure);\n"
    "  };\n"
    "  const fold = holder.closest('details');\n"
    "  if (fold && !fold.open) fold.addEventListener('toggle', draw, {once: true}); else draw();\n"
    "}\n";

static void write_element(FILE *page, const char *tag, const char *attributes, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);

    fprintf(page, "<%s%s>%s</%s>\n", tag, attributes, escaped, tag);
}

void mb_page_begin(FILE *page, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          page);
    write_element(page, "title", "", title);
    fprintf(page, "<style>\n%s</style>\n</head>\n<body>\n", style);
    write_element(page, "h1", "", title);
    fputs("<noscript><p class=\"warning\">The figures need JavaScript; the tables do "
          "not.</p></noscript>\n",
          page);
}

void mb_page_heading(FILE *page, const char *text)
{
    write_element(page, "h2", "", text);
}

void mb_page_say(FILE *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_element(page, "p", "", text);
}

void mb_page_warn(FILE *page, const char *text)
{
    write_element(page, "p", " class=\"warning\"", text);
}

bool mb_page_has_room(const mb_table *table)
{
    return mb_table_n_rows(table) < MAX_TABLE_ROWS;
}

void mb_page_table(FILE *page, const mb_table *table, size_t n_rows, const char *if_empty)
{
    if (mb_table_n_rows(table) == 0) {
        if (if_empty)
            mb_page_say(page, "%s", if_empty);
        return;
    }
    fputs("<div class=\"table\">\n", page);
    mb_table_write(table, MB_TABLE_HTML, page);
    fputs("</div>\n", page);
    if (n_rows > mb_table_n_rows(table))
        mb_page_say(page, "These are the first %zu rows of %zu.", mb_table_n_rows(table), n_rows);
}

void mb_page_figure(FILE *page, const mb_value *figure, const char *title, const char *caption,
                    bool is_folded)
{
    g_autofree char *json = mb_json_dump(figure, MB_JSON_STRICT);

    fputs(is_folded ? "<details>\n" : "", page);
    write_element(page, is_folded ? "summary" : "h3", "", title);
    if (caption)
        mb_page_say(page, "%s", caption);
    fputs("<div class=\"figure\"></div>\n<script type=\"application/json\">", page);
    /* No text may close the script element. */
    for (const char *c = json; *c; c++) {
        if (*c == '<')
            fputs("\\u003c", page);
        else
            fputc(*c, page);
    }
    fputs(is_folded ? "</script>\n</details>\n" : "</script>\n", page);
}

void mb_page_end(FILE *page, const char *library)
{
    fputs("<br>\n", page);
    mb_page_say(page, "Made by madbench " MADBENCH_VERSION ".%s",
                library ? ""
                        : " The figures load plotly.js from Plotly's CDN, so they need a network.");
    if (library)
        fprintf(page, "<script>%s</script>\n", library);
    else
        fputs("<script src=\"" PLOTLY_URL "\"></script>\n", page);
    fprintf(page, "<script>\n%s</script>\n</body>\n</html>\n", drawing);
}
