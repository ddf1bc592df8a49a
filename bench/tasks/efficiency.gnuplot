# Plots what `task_bench metg --curve FILE` wrote:
#   gnuplot -c bench/tasks/efficiency.gnuplot FILE docs/efficiency.png
set terminal pngcairo size 900,480 font "sans,11"
set output ARG2
set datafile separator ";"
set logscale x 2
set format x "%g"
set xtics (0.0625, 0.25, 1, 4, 16, 64)
set xlabel "Length of a task, in microseconds"
set ylabel "Parallel efficiency on the stencil"
set yrange [0:1.05]
set grid
set key outside right center
names = '"Quiesce" "Taskflow" "oneTBB" "OpenMP, libomp" "OpenMP, libgomp" "StarPU eager" "StarPU lws"'
plot for [i = 1:words(names)] ARG1 using 2:(strcol(1) eq word(names, i) ? $3 : NaN) \
  with linespoints linewidth (i == 1 ? 3 : 1.5) pointtype 7 pointsize 0.6 title word(names, i)
