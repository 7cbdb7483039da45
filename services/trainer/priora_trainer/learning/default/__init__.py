"""The default model. With class y, findings x and a latent class h, called the subtype:

    P(y, h, x) is proportional to exp(risk(y, x)) * exp(w(h) + sum_j g_j(x_j, h) + pair terms)

The second factor cancels in P(y | x), so a complete record gets a multinomial logistic regression.
In a partial record it weights the values that the unknown findings might have. `fit` fits the risk
score, and `assembly` then fits the second factor and builds the network.
"""
