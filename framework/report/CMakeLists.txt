rib_library(report
  SOURCES
    aligned.cpp
    answer_section.cpp
    attachments.cpp
    compare_table.cpp
    distinction.cpp
    experiment_charts.cpp
    export.cpp
    gnuplot.cpp
    headline.cpp
    html.cpp
    page.cpp
    page_summary.cpp
    parameter_words.cpp
    print.cpp
    probe_charts.cpp
    probe_report.cpp
    profile_charts.cpp
    profile_readable.cpp
    profile_tables.cpp
    scale.cpp
    sheet.cpp
    short_names.cpp
    summary_table.cpp
    table.cpp
    time_finding.cpp
  USES base store stats probe
  LIBRARIES nlohmann_json::nlohmann_json)
rib_embed(rib_report report_templates ${PROJECT_SOURCE_DIR}/plots/chart.gp ${CMAKE_CURRENT_SOURCE_DIR}/page.css)
