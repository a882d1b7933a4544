# SPDX-License-Identifier: GPL-2.0
# Prometheus alerting rules for the output of "rpcrdmactl metrics".
groups:
  - name: rpcrdma
    rules:
      - alert: RpcrdmaOutage
        expr: rpcrdma_current_outage_seconds > 30
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no connection to {{ $labels.peer }}"
      - alert: RpcrdmaCallStuck
        expr: rpcrdma_oldest_call_seconds > 10
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A call on {{ $labels.instance }} gets no reply"
      - alert: RpcrdmaNoListener
        expr: >-
          rpcrdma_listeners{state="listening"} == 0
          unless on (instance) rpcrdma_module_loaded{side="client"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "nfsd on {{ $labels.instance }} does not listen for RDMA"
      - alert: RpcrdmaNoDevice
        expr: rpcrdma_devices == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no RDMA device"
      - alert: RpcrdmaReconnectStorm
        expr: increase(rpcrdma_connections_lost_total[10m]) > 50
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing connections"
      - alert: RpcrdmaConnectionLimit
        expr: rpcrdma_nfsd_connections >= 0.8 * (rpcrdma_nfsd_connection_limit > 0)
        labels: {severity: warning}
        annotations:
          summary: "nfsd on {{ $labels.instance }} is near its max_connections"
      - alert: RpcrdmaOnTcp
        expr: rpcrdma_tcp_connections > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Mounts on {{ $labels.instance }} run over TCP in place of RDMA"
      - alert: RpcrdmaRailUnusable
        expr: rpcrdma_rail_down == 1 or rpcrdma_rail_avoided == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use rail {{ $labels.rail }} of {{ $labels.server }}"
      - alert: RpcrdmaPinLeft
        expr: rpcrdma_rail_pinned == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} is still pinned to rail {{ $labels.rail }} of {{ $labels.server }}"
      - alert: RpcrdmaSlow
        expr: >-
          rate(rpcrdma_call_seconds_sum{phase=~"path|queue|service"}[5m])
          / rate(rpcrdma_call_seconds_count{phase=~"path|queue|service"}[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls on {{ $labels.instance }} spend over 100 ms in {{ $labels.phase }}"
