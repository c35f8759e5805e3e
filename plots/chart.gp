# The style of RIB's pictures. `rib plot` writes it at the top of each script.
set encoding utf8
set border 3 linecolor rgb "#555555"
set tics nomirror out scale 0.5 textcolor rgb "#333333"
set grid ytics linetype 1 linewidth 1 linecolor rgb "#e6e6e6"
set key outside right top Left reverse samplen 2 spacing 1.2
set tmargin 4.5
set errorbars 0.6
set datafile missing "-"

# Colours that stay apart with the common kinds of colour blindness; the points' shapes differ too.
set linetype 1 linecolor rgb "#0072b2" linewidth 1.8 pointtype 7 pointsize 0.6
set linetype 2 linecolor rgb "#d55e00" linewidth 1.8 pointtype 5 pointsize 0.6
set linetype 3 linecolor rgb "#009e73" linewidth 1.8 pointtype 9 pointsize 0.7
set linetype 4 linecolor rgb "#cc79a7" linewidth 1.8 pointtype 13 pointsize 0.7
set linetype 5 linecolor rgb "#e69f00" linewidth 1.8 pointtype 11 pointsize 0.7
set linetype 6 linecolor rgb "#56b4e9" linewidth 1.8 pointtype 6 pointsize 0.6
set linetype 7 linecolor rgb "#222222" linewidth 1.8 pointtype 4 pointsize 0.6
set linetype 8 linecolor rgb "#8c6d31" linewidth 1.8 pointtype 8 pointsize 0.7
set linetype cycle 8
