# SPDX-License-Identifier: GPL-2.0
pytest_plugins = ["harness.matrix", "harness.results", "harness.fixtures", "harness.coverage",
                  "harness.tool", "harness.totals", "harness.background", "harness.alone"]
