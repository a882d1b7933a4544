/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMA_VERSION_H
#define RPCRDMA_VERSION_H

#define RPCRDMA_RELEASE "0.2.0"

#endif
