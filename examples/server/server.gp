# Draws server.csv, which run.sh writes.
set terminal svg size 960, 400 font "sans,13" background "white"
set output "server.svg"
set datafile separator comma
set multiplot layout 1, 2
set logscale x 2
set xrange [0.9:36]
set xlabel "clients"
set grid
set key top left reverse Left
set style line 1 linecolor "black" pointtype 7 pointsize 0.7
set style line 2 linecolor "#0072b2" linewidth 2
set style line 3 linecolor "#d55e00" linewidth 2 dashtype 2
do for [first in "2 5"] {
  if (first == 2) {
    set title "Throughput (requests a second)"
    set yrange [0:*]
  } else {
    set title "Response time (ms)"
    set yrange [*:*]
    set logscale y
    unset key
  }
  plot "server.csv" skip 1 using 1:(column(first + 0)) with points linestyle 1 title "measured", \
    "" skip 1 using 1:(column(first + 1)) with lines linestyle 2 title "predicted", \
    "" skip 1 using 1:(column(first + 2)) with lines linestyle 3 title "without sharing"
}
unset multiplot
