import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import weka.attributeSelection.*;
import weka.classifiers.Classifier;
import weka.classifiers.functions.Logistic;
import weka.classifiers.lazy.IBk;
import weka.classifiers.meta.*;
import weka.core.*;

/** The peers that run in WEKA 3.6. peers.py describes the protocol. */
public class WekaPeers {
    static Instances data;
    static float[] heldOut;

    static float[] numbers(String folder, String name) throws Exception {
        byte[] bytes = Files.readAllBytes(Path.of(folder, name));
        float[] numbers = new float[bytes.length / 4];
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(numbers);
        return numbers;
    }

    static void load(String folder) throws Exception {
        float[] x = numbers(folder, "X"), y = numbers(folder, "y");
        int genes = x.length / y.length;
        FastVector attributes = new FastVector(), classes = new FastVector();
        for (int g = 0; g < genes; g++) attributes.addElement(new Attribute("g" + g));
        for (float label : y) while (classes.size() <= label) classes.addElement("c" + classes.size());
        attributes.addElement(new Attribute("class", classes));
        data = new Instances("data", attributes, y.length);
        data.setClassIndex(genes);
        for (int i = 0; i < y.length; i++) {
            double[] row = new double[genes + 1];
            for (int g = 0; g < genes; g++) row[g] = x[i * genes + g];
            row[genes] = y[i];
            data.add(new Instance(1, row));
        }
        heldOut = numbers(folder, "test");
    }

    static ASEvaluation evaluator(String name) throws Exception {
        ASEvaluation evaluator = ASEvaluation.forName("weka.attributeSelection." + name, new String[0]);
        evaluator.buildEvaluator(data);
        return evaluator;
    }

    static double[] scores(String name) throws Exception {
        AttributeEvaluator evaluator = (AttributeEvaluator) evaluator(name);
        double[] scores = new double[data.numAttributes() - 1];
        for (int g = 0; g < scores.length; g++) scores[g] = evaluator.evaluateAttribute(g);
        return scores;
    }

    static double[] subset(String name) throws Exception {
        ASEvaluation evaluator = evaluator(name);
        int[] genes = evaluator.postProcess(new BestFirst().search(evaluator, data));
        return Arrays.stream(genes).asDoubleStream().toArray();
    }

    /** A cell of Dittman et al. (2015), written as "25,knn,bagging". */
    static Classifier model(String cell) throws Exception {
        String[] choices = cell.split(",");
        Ranker ranker = new Ranker();
        ranker.setNumToSelect(Integer.parseInt(choices[0]));
        AttributeSelectedClassifier member = new AttributeSelectedClassifier();
        member.setEvaluator(new InfoGainAttributeEval());
        member.setSearch(ranker);
        IBk knn = new IBk();
        knn.setOptions(new String[] {"-K", "5", "-I"});
        member.setClassifier(choices[1].equals("knn") ? knn : new Logistic());
        if (choices[2].equals("none")) return member;
        if (choices[2].equals("bagging")) {
            Bagging bagging = new Bagging();
            bagging.setClassifier(member);
            return bagging;
        }
        AdaBoostM1 boosting = new AdaBoostM1();
        boosting.setClassifier(member);
        boosting.setUseResampling(true);
        return boosting;
    }

    /** Each fold's accuracy, as a mean over the cells. */
    static double[] crossValidate(String[] cells, int folds) throws Exception {
        double[] accuracy = new double[folds];
        int n = data.numInstances();
        for (int fold = 0; fold < folds; fold++) {
            Instances train = new Instances(data, n), test = new Instances(data, n);
            for (int i = 0; i < n; i++) (heldOut[fold * n + i] > 0 ? test : train).add(data.instance(i));
            for (String cell : cells) {
                Classifier model = model(cell);
                model.buildClassifier(train);
                for (int i = 0; i < test.numInstances(); i++) {
                    if (model.classifyInstance(test.instance(i)) == test.instance(i).classValue()) {
                        accuracy[fold] += 1.0 / test.numInstances() / cells.length;
                    }
                }
            }
        }
        return accuracy;
    }

    static String run(String job, int units) throws Exception {
        long start = System.nanoTime();
        double[] answer = job.endsWith("AttributeEval") ? scores(job)
            : job.endsWith("SubsetEval") ? subset(job) : crossValidate(job.split(";"), units);
        StringBuilder line = new StringBuilder().append((System.nanoTime() - start) / 1e9);
        for (double value : answer) line.append(' ').append(value);
        return line.toString();
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split(" ", 2);
            try {
                if (words[0].equals("load")) load(words[1]);
                System.out.println(words[0].equals("load") ? "0" : run(words[0], Integer.parseInt(words[1])));
            } catch (OutOfMemoryError error) {
                System.out.println("out of memory at 8 GB");
            }
        }
    }
}
