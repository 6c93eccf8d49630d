title: Would a search have found the best compressors?
description: >
  A search of 64 designs, replayed against the 525 measurements that table_deflate shows in full.
model: table
set: {file: ../workloads/table/deflate.csv}
derive: {ratio: 128 KiB / compressed}
objectives: {ratio: max, state: min}
labels: {ratio: compression ratio, state: memory, cpu: CPU time}
constraints: [cpu < 10 ms]
search: {budget: 64}
compare: [table_deflate]
