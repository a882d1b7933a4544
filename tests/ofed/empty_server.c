// SPDX-License-Identifier: GPL-2.0
#include "empty_client.c"
