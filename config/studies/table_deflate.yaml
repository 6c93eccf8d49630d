title: How much memory does a trace compressor need?
description: >
  525 settings of zlib's DEFLATE, measured on an address trace and kept in a CSV file. The table
  model reads the file; its leading columns are the parameters.
model: table
set: {file: ../workloads/table/deflate.csv}
derive: {ratio: 128 KiB / compressed}
objectives: {ratio: max, state: min}
labels: {ratio: compression ratio, state: memory, cpu: CPU time}
constraints: [cpu < 10 ms]
plots: [{x: window, y: ratio, hue: level}]
